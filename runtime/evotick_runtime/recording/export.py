"""A recording as a CSV table."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from evotick_runtime.errors import EvotickError
from evotick_runtime.files import as_text, create_new
from evotick_runtime.observers import Tick
from evotick_runtime.recording.reader import Recording

_TIMING = ("index", "t_s", "dt_s", "lateness_s", "latency_s", "skipped", "acted", "stale", "fault")


class _Columns(NamedTuple):
    senses: list[str]
    commands: list[str]
    inner: list[str]

    def header(self) -> list[str]:
        # The prefixes keep a sense apart from a command of the same name, and a name from being a formula.
        groups = self._asdict() | {"ages_s": self.senses}
        return [*_TIMING, *(f"{group}.{name}" for group, names in groups.items() for name in names)]

    def row(self, tick: Tick) -> list[object]:
        seen = tick.observation
        return [
            *(tick.index, seen.t_s, seen.dt_s, tick.lateness_s, tick.latency_s, tick.skipped),
            *(int(tick.acted), as_text(" ".join(tick.stale)), as_text(tick.fault or "")),
            *map(seen.get, self.senses),
            *map(tick.command.get, self.commands),
            *map(tick.inner.get, self.inner),
            *(seen.age_s(name) if name in seen else None for name in self.senses),
        ]


@contextmanager
def csv_table(recording: Recording, path: Path, extra_inner: Sequence[str] = ()) -> Iterator[Callable[[Tick], object]]:
    """Create a table with this recording's columns, and yield a function that adds a tick's row."""
    columns = _find_columns(recording, extra_inner)
    file = TextIOWrapper(create_new(path), encoding="utf-8", newline="")
    table = csv.writer(file)

    def add(row: Sequence[object]) -> None:
        with _reporting_failure(path):
            table.writerow(row)

    try:
        add(columns.header())
        yield lambda tick: add(columns.row(tick))
        with _reporting_failure(path):
            file.close()
    except BaseException:
        with suppress(OSError):
            file.close()
        path.unlink()  # Half a table would pass for a short run.
        raise


def _find_columns(recording: Recording, extra_inner: Sequence[str]) -> _Columns:
    """Read the whole recording, because an inner value may first appear on any tick."""
    senses = dict.fromkeys(channel.name for channel in recording.info.senses)
    inner: dict[str, object] = {}
    for tick in recording:
        senses |= dict.fromkeys(tick.observation)
        inner |= tick.inner
    commands = [channel.name for channel in recording.info.commands]
    return _Columns(list(senses), commands, list(inner | dict.fromkeys(extra_inner)))


@contextmanager
def _reporting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EvotickError(f"cannot write {path}: {error.strerror}. Free some space") from None

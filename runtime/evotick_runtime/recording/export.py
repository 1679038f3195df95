"""A recording as a CSV table."""

import codecs
import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from evotick_runtime.interfaces import Tick
from evotick_runtime.output import as_text, atomic_file, claim_file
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
    with claim_file(path), atomic_file(path) as file:
        table = csv.writer(codecs.getwriter("utf-8")(file))
        table.writerow(columns.header())
        yield lambda tick: table.writerow(columns.row(tick))


def _find_columns(recording: Recording, extra_inner: Sequence[str]) -> _Columns:
    """Read the whole recording, because an inner value may first appear on any tick."""
    senses = dict.fromkeys(channel.name for channel in recording.info.senses)
    inner: dict[str, object] = {}
    for tick in recording:
        senses |= dict.fromkeys(tick.observation)
        inner |= tick.inner
    commands = [channel.name for channel in recording.info.commands]
    return _Columns(list(senses), commands, list(inner | dict.fromkeys(extra_inner)))

"""A study's folder: each run's checkpoint, champion and result."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from evotick_evolution.runs.champion import FILE_NAME
from evotick_evolution.runs.checkpoint import MAX_FILE_BYTES
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.folder import CHECKPOINT_NAME, LockedFolder, settings_difference
from evotick_evolution.runs.loading import restored_experiment
from evotick_evolution.studies.jobs import Chunk, Finished
from evotick_evolution.studies.plan import Condition, Test
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_limited
from evotick_runtime.output import make_folder, write_atomically

VERSION = 1


class Run(NamedTuple):
    condition: Condition
    seed: int
    stage: int
    """From 1."""


class _Index(msgspec.Struct):
    version: int
    conditions: dict[str, list[dict[str, object]]] = {}
    """Each condition's settings, by its name, to notice when they have been edited."""
    given: dict[str, list[str]] = {}
    fitness_samples: dict[str, list[str]] = {}


class _Result(msgspec.Struct):
    version: int
    tests: str
    """A digest of the tests that were run."""
    finished: Finished


class StudyFolder(LockedFolder):
    """Seeds, conditions and tests may be added to a study. A condition that has begun may not change."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(path, "study.json")
        self._index_file = self.path / "study.json"

    def begun(self) -> dict[str, list[Experiment]]:
        """The stages of each condition that is stored."""
        tables = self._index().conditions
        return {name: [restored_experiment(table, self._index_file) for table in tables[name]] for name in tables}

    def claim(self, conditions: Sequence[Condition]) -> None:
        index, begun = self._index(), self.begun()
        for condition in conditions:
            name, stored = condition.name, begun.get(condition.name, condition.stages)
            sample = [f"{score:.6g}" for score in condition.fitness_sample]
            causes = [
                len(stored) != len(condition.stages) and f"it has {len(stored)} stages",
                *map(settings_difference, stored, condition.stages),
                index.fitness_samples.setdefault(name, sample) != sample and "its fitness function gave other scores",
                *(f"it set {key}" for key in index.given.get(name, ()) if key not in condition.given),
            ]
            if cause := next(filter(None, causes), None):
                raise InputError(
                    f"{self.path} holds a condition {name!r} with other settings ({cause}); "
                    "rename the condition, or choose a new folder"
                )
            index.conditions[name], index.given[name] = [stage.table() for stage in condition.stages], condition.given
        write_atomically(self._index_file, msgspec.json.encode(index))

    def _index(self) -> _Index:
        return _read(self._index_file, _Index) if self._index_file.exists() else _Index(VERSION)

    def folder_of(self, run: Run) -> Path:
        name = run.condition.name
        # The digest keeps apart names that differ only in case or punctuation.
        plain = f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-')}-{_digest(name.encode())[:6]}"
        return self.path / "runs" / plain.lstrip("-") / f"seed-{run.seed}-stage-{run.stage}"

    def checkpoint(self, run: Run) -> bytes | None:
        file = self.folder_of(run) / CHECKPOINT_NAME
        return read_limited(file, MAX_FILE_BYTES) if file.exists() else None

    def result(self, run: Run) -> Finished | None:
        file = self.folder_of(run) / "result.json"
        result = _read(file, _Result) if file.exists() else None
        return result.finished if result and result.tests == _tests_digest(run) else None

    def save(self, run: Run, made: Chunk) -> None:
        folder = self.folder_of(run)
        make_folder(folder)
        write_atomically(folder / CHECKPOINT_NAME, made.checkpoint)
        if made.champion and made.finished:
            write_atomically(folder / FILE_NAME, made.champion)
            write_atomically(
                folder / "result.json", msgspec.json.encode(_Result(VERSION, _tests_digest(run), made.finished))
            )


def tests_of(run: Run) -> list[Test]:
    return run.condition.tests if run.stage == len(run.condition.stages) else []


def _tests_digest(run: Run) -> str:
    return _digest(msgspec.json.encode(tests_of(run)))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


Stored = TypeVar("Stored", _Index, _Result)


def _read(file: Path, kind: type[Stored]) -> Stored:
    try:
        stored = msgspec.json.decode(read_limited(file, MAX_FILE_BYTES), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is damaged ({error}); restore it, or remove a result to redo it") from None
    check_version(stored.version, VERSION, file)
    return stored

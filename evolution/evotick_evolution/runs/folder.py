"""The folder that holds one run, and never another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import tomli_w
from msgspec import structs

from evotick_evolution.config import flattened
from evotick_evolution.runs.champion import FILE_NAME as CHAMPION_NAME
from evotick_evolution.runs.checkpoint import Checkpoint, Generation, load_checkpoint, packed
from evotick_evolution.runs.data_folders import data_folder, with_data_folder
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.errors import InputError
from evotick_runtime.logs import log
from evotick_runtime.output import WriteError, claim_folder, write_atomically, write_table

CHECKPOINT_NAME = "checkpoint.msgpack"


class LockedFolder:
    """Empty, or holding the file that marks it as ours; and written by one process at a time."""

    def __init__(self, path: str | Path, marker: str) -> None:
        self.path = Path(path).expanduser()
        self._claim = claim_folder(self.path, marker)

    def __enter__(self) -> Self:
        self._claim.__enter__()
        return self

    def __exit__(self, *_error: object) -> None:
        self._claim.__exit__(None, None, None)


class RunFolder(LockedFolder):
    def __init__(self, path: str | Path) -> None:
        super().__init__(path, CHECKPOINT_NAME)
        self.experiment_file = self.path / "experiment.toml"
        self.checkpoint_file = self.path / CHECKPOINT_NAME
        self.generations_file = self.path / "generations.csv"
        self.champion_file = self.path / CHAMPION_NAME
        self.rival_file = self.path / "rival.json"
        self.report_file = self.path / "report.html"
        self._warnings: set[str] = set()

    def stored(self) -> Checkpoint | None:
        return load_checkpoint(self.checkpoint_file) if self.checkpoint_file.exists() else None

    def resume(self, beginning: Checkpoint) -> Checkpoint:
        """Return the stored run if it had this beginning, or `beginning` if the folder is new."""
        if (stored := self.stored()) is None:
            return beginning
        if cause := _difference(stored, beginning):
            raise InputError(f"{self.path} holds another run ({cause}); choose a new folder")
        return replace(stored, experiment=beginning.experiment)

    def save(self, checkpoint: Checkpoint) -> None:
        write_atomically(self.checkpoint_file, packed(checkpoint))
        with self.dispensable():
            write_atomically(self.experiment_file, tomli_w.dumps(checkpoint.experiment.table()).encode())
        with self.dispensable():
            rows = [generation.row() for generation in checkpoint.history]
            write_table(self.generations_file, rows, Generation._fields[:-1])

    @contextmanager
    def dispensable(self) -> Iterator[None]:
        """For a file that the checkpoint can give again. On Windows, a program that shows one keeps us from it."""
        try:
            yield
        except WriteError as error:
            if str(error) not in self._warnings:
                self._warnings.add(str(error))
                log.warning(f"{error}; the run goes on, and repeating the command writes it")


def settings_difference(stored: Experiment, asked: Experiment) -> str | None:
    """Data is known by what it holds, so it may have moved. Before 0.3 there was only its path to go by."""
    if stored.data_digest and asked.data_digest not in ("", stored.data_digest):
        return f"it began with other data than {data_folder(asked)} now holds"
    if asked.data_digest and (stored.data_digest or not Path(data_folder(stored)).exists()):
        stored = with_data_folder(stored, data_folder(asked))
    was, now = flattened(stored.table()), flattened(asked.table())
    for key in sorted((was.keys() | now.keys()) - {"data_digest"}):
        if was.get(key) != now.get(key):
            return f"its {key} is {was.get(key)!r:.60}, not {now.get(key)!r:.60}"
    return None


def _difference(stored: Checkpoint, asked: Checkpoint) -> str | None:
    extended = structs.replace(stored.experiment, generations=asked.experiment.generations)
    if cause := settings_difference(extended, asked.experiment):
        return cause
    if stored.origin != asked.origin:
        return f"it began from {stored.origin}, not {asked.origin}"
    if not np.allclose(stored.fitness_sample, asked.fitness_sample, equal_nan=True):
        return "its fitness function gave other scores"
    return None

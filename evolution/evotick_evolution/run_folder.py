"""The folder that holds one run, and never another."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import filelock
import numpy as np
import tomli_w
from msgspec import structs

from evotick_evolution.champion import FILE_NAME as CHAMPION_NAME
from evotick_evolution.checkpoint import Checkpoint, load_checkpoint, packed
from evotick_evolution.data_folders import data_folder, with_data_folder
from evotick_evolution.experiment import Experiment
from evotick_evolution.progress import Generation
from evotick_evolution.settings import flattened
from evotick_runtime.errors import InputError
from evotick_runtime.files import visible_entries, write_atomically, write_table

CHECKPOINT_NAME = "checkpoint.msgpack"


class LockedFolder:
    """Empty, or holding the file that marks it as ours; and written by one process at a time."""

    def __init__(self, path: str | Path, marker: str) -> None:
        self.path, self._marker = Path(path).expanduser(), marker
        self._lock = filelock.FileLock(self.path / ".lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if visible_entries(self.path) and not (self.path / self._marker).exists():
                raise InputError(f"{self.path} is not empty and holds nothing to resume; choose a new folder")
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another evolution is writing to {self.path}; wait, or choose a new folder") from None
        except OSError as error:
            raise InputError(f"cannot use {self.path} as a folder for results: {error.strerror}") from None
        return self

    def __exit__(self, *_error: object) -> None:
        self._lock.release()


class RunFolder(LockedFolder):
    def __init__(self, path: str | Path) -> None:
        super().__init__(path, CHECKPOINT_NAME)
        self.experiment_file = self.path / "experiment.toml"
        self.checkpoint_file = self.path / CHECKPOINT_NAME
        self.generations_file = self.path / "generations.csv"
        self.champion_file = self.path / CHAMPION_NAME
        self.rival_file = self.path / "rival.json"
        self.report_file = self.path / "report.html"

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
        # The checkpoint goes first: the other files can be made again from it.
        write_atomically(self.checkpoint_file, packed(checkpoint))
        write_atomically(self.experiment_file, tomli_w.dumps(checkpoint.experiment.table()).encode())
        write_table(
            self.generations_file,
            [generation.row() for generation in checkpoint.history],
            Generation._fields[:-1],
        )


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

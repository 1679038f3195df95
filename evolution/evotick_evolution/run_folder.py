"""The folder that holds one run, and never another."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import filelock
import numpy as np
import tomli_w

from evotick_evolution.champion import FILE_NAME as CHAMPION_NAME
from evotick_evolution.checkpoint import Checkpoint, load_checkpoint, packed
from evotick_evolution.progress import Generation
from evotick_runtime.files import write_atomically, write_table
from evotick_evolution.settings import flattened
from evotick_runtime.errors import InputError


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.experiment_file = self.path / "experiment.toml"
        self.checkpoint_file = self.path / "checkpoint.msgpack"
        self.generations_file = self.path / "generations.csv"
        self.champion_file = self.path / CHAMPION_NAME
        self.rival_file = self.path / "rival.json"
        self.report_file = self.path / "report.html"
        self._lock = filelock.FileLock(self.path / ".lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            in_use = any(not entry.name.startswith(".") for entry in self.path.iterdir())
            if in_use and not self.checkpoint_file.exists():
                raise InputError(f"{self.path} is not empty and holds no run to resume; choose a new folder")
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"another evolution is writing to {self.path}; wait, or choose a new folder"
            ) from None
        except OSError as error:
            raise InputError(f"cannot use {self.path} as a run folder: {error.strerror}") from None
        return self

    def __exit__(self, *_error: object) -> None:
        self._lock.release()

    def resume(self, beginning: Checkpoint) -> Checkpoint:
        """Return the stored run if it had this beginning, or `beginning` if the folder is new."""
        if not self.checkpoint_file.exists():
            return beginning
        stored = load_checkpoint(self.checkpoint_file)
        if difference := _difference(stored, beginning):
            raise InputError(f"{self.path} holds another run ({difference}); choose a new folder")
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


def _difference(stored: Checkpoint, asked: Checkpoint) -> str | None:
    was, now = flattened(stored.experiment.table()), flattened(asked.experiment.table())
    for key in sorted((was.keys() | now.keys()) - {"generations"}):
        if was.get(key) != now.get(key):
            return f"its {key} is {was.get(key)!r:.60}, not {now.get(key)!r:.60}"
    if stored.origin != asked.origin:
        return f"it began from {stored.origin}, not {asked.origin}"
    if not np.allclose(stored.fitness_sample, asked.fitness_sample, equal_nan=True):
        return "its fitness function gave other scores"
    return None

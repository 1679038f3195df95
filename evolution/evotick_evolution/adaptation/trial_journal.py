"""The scores of the trials that a real robot has finished, so that an interruption costs only the one in hand."""

from pathlib import Path

import msgspec

from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text
from evotick_runtime.output import write_atomically

VERSION = 1
FILE_NAME = "trials.json"
MAX_FILE_BYTES = 64 * 2**20


class _Stored(msgspec.Struct):
    version: int
    fitness: dict[str, float | None] = {}


class TrialJournal:
    def __init__(self, path: Path) -> None:
        self._path, self.fitness = path, dict[str, float | None]()
        if not path.exists():
            return
        try:
            stored = msgspec.json.decode(read_text(path, MAX_FILE_BYTES), type=_Stored)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path} is damaged ({error}); remove it to play the last generation again") from None
        check_version(stored.version, VERSION, path)
        self.fitness = stored.fitness

    def add(self, key: str, fitness: float) -> None:
        self.fitness[key] = fitness
        write_atomically(self._path, msgspec.json.encode(_Stored(VERSION, self.fitness)))

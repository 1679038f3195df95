"""Keep a learner's state on disk while it runs."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from evotick_evolution.adaptation.learner import VERSION, Learned, Learner, digest_of
from evotick_evolution.champion import Champion
from evotick_evolution.kinds.hebbian import Plastic
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text, write_atomically
from evotick_runtime.observers import RunInfo, Tick

MAX_FILE_BYTES = 4 * 2**20
_SAVE_EVERY_S = 1.0


def load_learned(path: Path, champion: Champion) -> Learned | None:
    """None if there is no such file yet."""
    if not isinstance(champion.experiment.controller, Plastic):
        raise InputError("only a plastic champion learns anything to save; leave the state's file out")
    if not path.exists():
        return None
    try:
        learned = msgspec.json.decode(read_text(path, MAX_FILE_BYTES), type=Learned)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a learned state ({error}); choose another name") from None
    check_version(learned.version, VERSION, path)
    if learned.champion != digest_of(champion):
        raise InputError(f"{path} is not this champion's learned state; choose another name")
    return learned


class Keeper:
    """An observer that saves every second, in a thread, so a crash loses no more than that."""

    def __init__(self, path: Path, learner: Learner) -> None:
        self._path, self._learner, self._due_s = path, learner, 0.0

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        self._write(self._learner.learned())
        self._thread = ThreadPoolExecutor(1, "evotick-keeper")
        self._writing = self._thread.submit(lambda: None)

    def observe(self, tick: Tick) -> None:
        if time.monotonic() >= self._due_s and self._writing.done():
            self._writing.result()
            self._due_s = time.monotonic() + _SAVE_EVERY_S
            self._writing = self._thread.submit(self._write, self._learner.learned())

    async def close(self, ending: str) -> None:
        with self._thread:
            await asyncio.wrap_future(self._thread.submit(self._write, self._learner.learned()))

    def _write(self, learned: Learned) -> None:
        write_atomically(self._path, msgspec.json.encode(learned))

"""Keep a learner's state on disk while it runs."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path

import msgspec

from evotick_evolution.adaptation.learner import VERSION, Learned, digest_of
from evotick_evolution.runs.champion import Champion
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.output import write_atomically

MAX_FILE_BYTES = 4 * 2**20
_SAVE_EVERY_S = 1.0


def load_learned(path: Path, champion: Champion, recovers: bool) -> Learned | None:
    """None if there is no such file yet."""
    if not (recovers or champion.experiment.controller.learns()):
        raise InputError("without recovery or a plastic champion nothing is learned; leave the state's file out")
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


class Autosave:
    """An observer that saves every second, in a thread, so a crash loses no more than that.

    What a reset throws away is kept beside the file, under its life's number.
    """

    def __init__(self, path: Path, learned: Callable[[], Learned]) -> None:
        self._path, self._learned, self._due_s = path, learned, 0.0
        self._copies: deque[Learned] = deque()

    def keep_copy(self) -> None:
        self._copies.append(self._learned())

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        self._write(self._learned())
        self._thread = ThreadPoolExecutor(1, "evotick-keeper")
        self._writing = self._thread.submit(lambda: None)

    def observe(self, tick: Tick) -> None:
        if time.monotonic() >= self._due_s and self._writing.done():
            self._writing.result()
            self._due_s = time.monotonic() + _SAVE_EVERY_S
            self._writing = self._thread.submit(self._write, self._learned())

    async def close(self, ending: str) -> None:
        with self._thread:
            await asyncio.wrap_future(self._thread.submit(self._write, self._learned()))

    def _write(self, learned: Learned) -> None:
        while self._copies:  # First, so that the old life is never nowhere.
            stem, suffix = f"{self._path.stem}.life-{self._copies[0].life}", self._path.suffix
            names = chain([stem], (f"{stem}-{number}" for number in count(2)))
            free = next(path for name in names if not (path := self._path.with_name(name + suffix)).exists())
            write_atomically(free, msgspec.json.encode(self._copies[0]))
            self._copies.popleft()
        write_atomically(self._path, msgspec.json.encode(learned))

"""A trial is a family of random streams: where the robot starts, and all the noise that it meets."""

import hashlib
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evotick_runtime.arrays import Floats

_BLOCK_VALUES = 1024


class Use(IntEnum):
    """Each has a stream of its own, so that adding a sensor changes no other noise."""

    START = 0
    WHEELS = 1
    INFRARED = 2
    LIGHT = 3
    CAMERA = 4
    LAYOUT = 5
    CONTROLLER = 6
    RIVAL = 7
    MISHAPS = 8
    LINK = 9
    LIDAR = 10


class Trial(NamedTuple):
    key: tuple[int, ...]
    sector: int = 0
    sectors: int = 1
    """A random heading is drawn within one of this many equal sectors."""
    case: int = 0
    """Which of an open-loop environment's stimuli it meets."""

    def stream(self, use: int = Use.START) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.key[0], spawn_key=(*self.key[1:], use)))

    def share(self, name: str) -> float:
        """A number from 0 up to 1 that belongs to this trial and this name, whatever else is drawn."""
        digest = hashlib.blake2b(f"{name} {[*map(int, self.key)]}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48

    def turn(self, choices: int) -> int:
        """Which of several dies, halves or rivals this trial meets. Successive trials take turns."""
        return sum(self.key[-2:]) % choices if len(self.key) > 1 else 0


class Noise(Iterator[Floats]):
    """Each step's noise, shape (trials, width): normal with deviation `size`, or uniform up to it.

    `size` is one number, or one for each trial.
    """

    def __init__(
        self, trials: Sequence[Trial], use: int, width: int, size: ArrayLike = 1.0, uniform: bool = False
    ) -> None:
        self._size, self._is_uniform = np.reshape(size, (-1, 1)), uniform
        self._streams = [trial.stream(use) for trial in trials] if self._size.any() else []
        self._block = np.zeros((max(_BLOCK_VALUES // width, 1) if self._streams else 1, len(trials), width))
        self._step = -1

    def __next__(self) -> Floats:
        self._step = (self._step + 1) % len(self._block)
        if self._streams and not self._step:
            drawn = np.empty(self._block.swapaxes(0, 1).shape)
            for stream, own in zip(self._streams, drawn, strict=True):
                (stream.random if self._is_uniform else stream.standard_normal)(out=own)
            self._block = np.multiply(drawn.swapaxes(0, 1), self._size, order="C")
        return self._block[self._step]  # type: ignore[no-any-return]

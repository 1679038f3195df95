"""A trial is a stream of random numbers: where the robot starts, and all the noise that it meets."""

from typing import NamedTuple

import numpy as np


class Trial(NamedTuple):
    key: tuple[int, ...]
    sector: int = 0
    sectors: int = 1
    """A random heading is drawn within one of this many equal sectors."""

    def stream(self) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.key[0], spawn_key=self.key[1:]))

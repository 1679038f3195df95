"""The last few seconds of what a robot sensed and was told."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats

Pair = tuple[float, float]
"""A value for the left wheel, and one for the right."""

AS_MOTION = np.array([[0.5, -0.5], [0.5, 0.5]])
"""From a row of the two wheels' speeds to the forward speed and the leftward turn."""

_KEPT = 600
_GRID_S = 0.025


class Sample(NamedTuple):
    t_s: float
    proximity: Sequence[float]
    """As the sensors gave it."""
    encoders: Pair | None
    command: Pair
    """What was in force from the sample before until this one."""
    step_s: float


class History:
    def __init__(self) -> None:
        self.samples: deque[Sample] = deque(maxlen=_KEPT)

    @property
    def now_s(self) -> float:
        return self.samples[-1].t_s

    def recent(self, seconds: float) -> Iterator[Sample]:
        """The latest first."""
        from_s = self.now_s - seconds + 1e-9
        for sample in reversed(self.samples):
            if sample.t_s <= from_s:
                return
            yield sample

    def at(self, ago_s: float) -> Sample:
        """The one that was the latest then, or else the first."""
        return next((each for each in reversed(self.samples) if each.t_s <= self.now_s - ago_s + 1e-9), self.samples[0])

    def since(self, from_s: float) -> list[Sample]:
        return list(self.recent(self.now_s - from_s))[::-1]

    def travel(self, times_s: Floats, lag_s: float) -> Floats:
        """The integral of each command up to these times, after a first-order lag, along one more axis."""
        samples = self.since(float(times_s.min()) - 4 * lag_s - 1)
        ends_s = np.array([samples[0].t_s - samples[0].step_s, *(each.t_s for each in samples)])
        totals = np.vstack([(0, 0), np.cumsum(np.diff(ends_s)[:, None] * [each.command for each in samples], axis=0)])
        grid_s = np.arange(ends_s[0], ends_s[-1] + _GRID_S, _GRID_S)
        weights = -np.diff(np.exp(-np.arange(-0.5, 6 * lag_s / _GRID_S + 1).clip(0) * _GRID_S / max(lag_s, 1e-3)))
        lagged = (
            np.convolve(np.interp(grid_s, ends_s, each), weights / weights.sum())[: len(grid_s)] for each in totals.T
        )
        return np.stack([np.interp(times_s, grid_s, each) for each in lagged], axis=-1)

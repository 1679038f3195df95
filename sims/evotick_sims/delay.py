"""Bring a sensor's readings late."""

import math

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_sims.scene import AHEAD_X, AHEAD_Y, HEADING_RAD, POSE, Scene
from evotick_sims.sensors.base import Reader


class DelayLine:
    """Whole steps of the delay are a queue. For the rest, the sensor is read from part of the way along the step."""

    def __init__(self, scene: Scene, read: Reader, readings: Floats, rows: slice, delay_s: float) -> None:
        self._scene, self._read, self._readings, self._rows = scene, read, readings, rows
        steps = math.floor(delay_s / scene.step_s + 1e-9)
        self.step_share = share if (share := delay_s / scene.step_s - steps) > 1e-6 else 0.0
        self._queue = np.zeros((steps + 1, *self.arrived.shape))
        self._is_prompt, self.steps = not (steps or self.step_share), 0

    @property
    def arrived(self) -> Floats:
        return self._readings[self._rows]  # A view that was kept would come apart in a copy.

    def refill(self, robots: Flags) -> None:
        self._read(now := np.zeros_like(self.arrived))
        self._queue[..., robots] = self.arrived[:, robots] = now[:, robots]

    def advance(self) -> None:
        if self._is_prompt:
            self._read(self._readings[self._rows])
            return
        slots, read = len(self._queue), self._read_earlier if self.step_share and self.steps else self._read
        read(self._queue[self.steps % slots])
        self.steps += 1
        self.arrived[:] = self._queue[max(self.steps - slots, 0) % slots]

    def _read_earlier(self, readings: Floats) -> None:
        state, now = self._scene.state, self._scene.state.copy()
        state[:] = self._scene.last_state
        state[POSE] += (1 - self.step_share) * (now[POSE] - state[POSE])
        state[AHEAD_X], state[AHEAD_Y] = ([*map(each, state[HEADING_RAD])] for each in (math.cos, math.sin))
        self._read(readings)
        state[:] = now

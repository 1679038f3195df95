"""Bring a sensor's readings late, or not at all."""

import math
from collections.abc import Sequence

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import kernel
from evotick_sims.robot import Robot
from evotick_sims.scene import AHEAD_X, AHEAD_Y, HEADING_RAD, X_CM, Scene
from evotick_sims.sensors.base import Reader
from evotick_sims.trials import Noise, Use

_DELAY_STEPS, _JITTER_STEPS, _LOSS = range(3)
_ROUNDING_STEPS, _LEAST_SHARE = 1e-9, 1e-6


class DelayLine:
    """Whole steps of the delay are a queue. For the rest, the sensor is read from part of the way along the step.

    `delays_s` and `robots` have one item for each trial. The newest reading that has arrived is the one in force.
    """

    def __init__(
        self,
        scene: Scene,
        read: Reader,
        readings: Floats,
        rows: slice,
        delays_s: Sequence[float],
        robots: Sequence[Robot],
    ) -> None:
        self._scene, self._read, self._readings, self._rows = scene, read, readings, rows
        pairs = zip(delays_s, robots, strict=True)
        self._links = np.array([(late_s, robot.jitter_s, robot.packet_loss) for late_s, robot in pairs], np.float64)
        self._links[:, :_LOSS] /= scene.step_s
        delays, jitters, losses = self._links.T
        self.reads_between_steps = bool(jitters.any() or ((delays + _ROUNDING_STEPS) % 1 > _LEAST_SHARE).any())
        self._chances = Noise(scene.trials, Use.LINK, 2, jitters + losses > 0, uniform=True)
        self._queue = np.zeros((math.floor((delays + jitters).max() + _ROUNDING_STEPS) + 1, *self.arrived.shape))
        self._due, self._shown = np.zeros((len(self._queue), len(robots)), np.int64), np.zeros(len(robots), np.int64)
        self._shares, self._now = np.zeros(len(robots)), scene.state.copy()
        self._is_prompt, self.steps = not self._links.any(), 0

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
        _send(self.steps, self._links, next(self._chances), self._due, self._shares)
        state, sent = self._scene.state, self._queue[self.steps % len(self._queue)]
        if self.reads_between_steps:
            _rewind(state, self._scene.last_state, self._shares, self._now)
            self._read(sent)
            state[:] = self._now
        else:
            self._read(sent)
        _receive(self.steps, self._queue, self._due, self._shown, self.arrived)
        self.steps += 1


@kernel
def _send(step: int, links: Floats, chances: Floats, due: Indices, shares: Floats) -> None:
    """Note in `due` when this step's reading arrives, and in `shares` how much of a step ago it is taken."""
    for trial in range(len(links)):
        late = links[trial, _DELAY_STEPS] + links[trial, _JITTER_STEPS] * chances[trial, 0]
        whole = math.floor(late + _ROUNDING_STEPS)
        shares[trial] = late - whole if step and late - whole > _LEAST_SHARE else 0.0
        if not step:  # The first reading is there at once.
            for slot in range(len(due)):
                due[slot, trial] = 0
        elif chances[trial, 1] >= links[trial, _LOSS]:
            due[(step + whole) % len(due), trial] = step


@kernel
def _rewind(state: Floats, last_state: Floats, shares: Floats, now: Floats) -> None:
    """Copy the state to `now`, and take each robot back by its trial's share of the last step."""
    for row in range(len(state)):
        for robot in range(state.shape[1]):
            now[row, robot] = state[row, robot]
    for trial in range(len(shares)):
        if shares[trial]:
            for robot in range(trial, state.shape[1], len(shares)):
                own = state[:, robot]
                for row in range(len(own)):
                    own[row] = last_state[row, robot]
                for row in range(X_CM, HEADING_RAD + 1):
                    own[row] += (1 - shares[trial]) * (now[row, robot] - own[row])
                own[AHEAD_X], own[AHEAD_Y] = math.cos(own[HEADING_RAD]), math.sin(own[HEADING_RAD])


@kernel
def _receive(step: int, queue: Floats, due: Indices, shown: Indices, arrived: Floats) -> None:
    for trial in range(len(shown)):
        sent = due[step % len(due), trial]
        if sent > shown[trial] or not step:
            shown[trial], readings = sent, queue[sent % len(queue)]
            for channel in range(len(arrived)):
                for robot in range(trial, arrived.shape[1], len(shown)):
                    arrived[channel, robot] = readings[channel, robot]

"""The driving score as a real robot can keep it, from its wheels' speeds and its proximity sensors."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from evotick_evolution.adaptation.periods import Period, Periods
from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.changes import Change
from evotick_evolution.envs.rollout import Recorder
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.tasks.driving_score import step_scores
from evotick_runtime.arrays import Floats
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.interfaces import Body, Clock, Command, Reading, Tick
from evotick_runtime.wheeled import IR_NAMES, MOVE_NAMES, PIXEL_NAMES, WHEEL_NAMES, WHEEL_SPEED_NAMES

_PIECE_STEPS = 1000


def wheel_speeds(readings: Mapping[str, Reading], command: Command) -> list[float]:
    """What the encoders read; or, on a robot that has none, what the wheels were told."""
    if all(name in readings for name in WHEEL_SPEED_NAMES):
        return [readings[name].value for name in WHEEL_SPEED_NAMES]
    return [command[name] for name in WHEEL_NAMES]


class _Board:
    """What a `Recorder` reads of a world: here, only the wheels. A robot cannot tell that it is touching."""

    image_senses, commands, variables = PIXEL_NAMES, WHEEL_NAMES, MOVE_NAMES

    def __init__(self, senses: Sequence[str], step_s: float) -> None:
        self.senses, self.step_s, self.active, self.values = senses, step_s, np.ones(1, np.bool_), np.zeros((3, 1))

    def inspect(self) -> Floats:
        return self.values


def trajectory_of(scenario: Scenario, ticks: Sequence[Tick], step_s: float) -> Trajectory:
    """A real robot's ticks, with its senses, commands and wheels, but no place."""
    needs = required_channels(scenario.controller.inputs)
    names = list(dict.fromkeys([*IR_NAMES, *needs, *scenario.robot.ir_names, *ticks[0].observation]))
    recorder = Recorder(scenario, cast(BatchEnv, board := _Board(names, step_s)), len(ticks) - 1)
    for step, (tick, following) in enumerate(pairwise(ticks)):
        recorder.sensed(step, np.array([[tick.observation.get(name, 0.0)] for name in names]))
        board.values[:2, 0] = wheel_speeds(following.observation.readings, tick.command)
        recorder.driven(step, np.array([[tick.command[name]] for name in WHEEL_NAMES]))
    return recorder.trajectory(np.array([len(ticks) - 1]))


class ScoredBody(WrappedBody):
    """It goes next to the robot, beneath any rehearsed faults, so that those cannot deceive it."""

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self.periods = Periods()
        self._readings: Mapping[str, Reading] = {}
        self._rows: list[list[float]] = []

    async def start(self, clock: Clock, period_s: float) -> None:
        self._step_s = period_s
        await super().start(clock, period_s)
        self.senses = self._body.senses

    async def sense(self) -> Mapping[str, Reading]:
        self._readings = {}
        self._readings = await super().sense()
        return self._readings

    async def drive(self, command: Command) -> None:
        nearest = max((self._readings[name].value for name in IR_NAMES if name in self._readings), default=0.0)
        self._rows.append([*wheel_speeds(self._readings, command), nearest])
        if len(self._rows) == _PIECE_STEPS:
            self._score_piece()
        await super().drive(command)

    def change(self, _change: Change | None = None) -> None:
        """End a period."""
        self._score_piece()
        self.periods.end()

    async def close(self) -> None:
        self.change()
        await super().close()

    def _score_piece(self) -> None:
        if self._rows:
            rows, self._rows = np.nan_to_num(self._rows), []
            scores = step_scores(rows[:, :2], rows[:, 2].clip(0, 1), self._step_s)
            self.periods.add(Period(len(rows) * self._step_s, None, float(scores.mean())))

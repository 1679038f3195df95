"""The batch loop: sense, act and drive, for every genome on every trial at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.masking import beyond_deadband
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import IR_NAMES, MOVE_NAMES, POSE_NAMES


class Recorder:
    """Fills a trajectory, step by step.

    `senses` names the rows of the readings, if they are not the `env`'s. `only_ir` leaves all others unrecorded.
    """

    def __init__(
        self, scenario: Scenario, env: BatchEnv, steps: int, senses: Sequence[str] = (), only_ir: bool = False
    ) -> None:
        self._scenario, self._env, robots, inputs = scenario, env, len(env.active), scenario.controller.inputs
        senses = senses or env.senses
        self.input_map = InputMap(inputs, senses, robots)
        self._names = [name for name in senses if (name in IR_NAMES if only_ir else name not in env.image_senses)]
        self._rows = (
            slice(len(self._names))
            if self._names == [*senses[: len(self._names)]]
            else [*map(senses.index, self._names)]
        )
        self._inputs = np.zeros((steps, len(inputs), robots))
        self._are_inputs = self._names == [*inputs[: len(self._names)]]
        self._senses = self._inputs if self._are_inputs else np.zeros((steps, len(self._names), robots))
        self._names = [*inputs] if self._are_inputs else self._names
        self._commands = np.zeros((steps, len(env.commands), robots))
        self.variables = np.empty((steps + 1, len(env.variables), robots))
        self.variables[0] = env.inspect()

    def sensed(self, step: int, readings: Floats) -> Floats:
        """Return the controller's inputs."""
        if not self._are_inputs:
            self._senses[step] = readings[self._rows]
        self._inputs[step] = inputs = self.input_map(readings)
        return inputs

    def driven(self, step: int, commands: Floats) -> None:
        self._commands[step], self.variables[step + 1] = commands, self._env.inspect()

    def trajectory(self, steps_taken: Floats | Indices, steps: int | None = None) -> Trajectory:
        """Of the first `steps`, or of all that there is room for."""
        variables, names = self.variables[: steps and steps + 1], self._env.variables
        arrays = [values[:steps] for values in (self._senses, self._inputs, self._commands)]
        running, last = np.arange(len(variables) - 1)[:, None] < steps_taken, int(steps_taken.max())
        variables[last + 1 :] = variables[last]
        # A rule may have gone on changing its variables, for as long as others in the batch were active.
        own = variables[:, len(POSE_NAMES + MOVE_NAMES) * (names[0] in POSE_NAMES) :] if names else variables
        for robot in np.flatnonzero(steps_taken < last):
            end = int(steps_taken[robot])
            own[end + 1 :, :, robot] = own[end, :, robot]
            for values in arrays[self._are_inputs :]:
                values[end:last, :, robot] = 0.0
        return Trajectory(self._scenario, self._env.step_s, self._names, names, running, *arrays, variables)  # type: ignore[call-arg]


def rollout(
    scenario: Scenario, env: BatchEnv, steps: int, controllers: BatchController, only_ir: bool = False
) -> Trajectory:
    """Step until every trial has ended. This is the only loop that drives a batch of controllers."""
    _keep_freed_memory()
    recorder, known = Recorder(scenario, env, steps, (), only_ir), scenario.evolved_for
    shape = len(env.commands), len(env.active)
    for step in range(steps):
        commands = controllers.act(recorder.sensed(step, env.sense()), env.step_s, env.active)
        if (commands := np.ascontiguousarray(commands, np.float64)).shape != shape:  # A kernel checks no bounds.
            raise InputError(f"{type(controllers).__name__}.act must return shape {shape}, not {commands.shape}")
        remaining = env.drive(beyond_deadband(commands, known.deadband_share) if known else commands)
        recorder.driven(step, commands)
        if not remaining:
            break
    return recorder.trajectory(env.steps_taken)


@cache
def _keep_freed_memory() -> None:
    """Once it has freed a large array, glibc keeps such memory and does not fault it in afresh for every batch."""
    np.empty(30 * 2**20, np.uint8)

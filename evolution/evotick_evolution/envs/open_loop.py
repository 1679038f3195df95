"""Worlds in which a controller's commands change nothing: it is shown stimuli, and its answers are noted."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evotick_evolution.envs.base import BatchEnv, MakeEnv
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.kinds.base import Genomes
from evotick_runtime.arrays import Floats, Indices
from evotick_sims.rules import Rule
from evotick_sims.trials import Trial

POSE_CASES, POSES_A_CASE = 8, 60
"""As many steps in all as one of homing's evaluations has."""
_POSE_S = 2.0
"""Long enough for a network to forget the place before."""


class Probe(NamedTuple):
    """An open-loop test of a genome, which counts as one evaluation."""

    make_env: MakeEnv
    trials: Sequence[Trial]
    answers: Callable[[Trajectory], Floats]
    """Returns an array with robots as its first axis."""


def case_trials(cases: int, seed: int | None = None) -> list[Trial]:
    """One for each case. With a seed they take turns among any listed dies, and without one all meet the first."""
    return [Trial((0, case, 0, 0) if seed is None else (seed, case), case=case) for case in range(cases)]


def commands_and_inputs(run: Trajectory) -> Floats:
    """Shape (robots, steps, commands + inputs)."""
    return np.concatenate([run.commands, run.inputs], axis=1).transpose(2, 0, 1)


class Stimuli:
    """A `BatchEnv` that plays `readings` of shape (steps, senses, trials), to each copy. Variables have a step more."""

    image_senses: Collection[str] = ()

    def __init__(
        self,
        scenario: Scenario,
        senses: Sequence[str],
        readings: Floats,
        copies: int,
        lengths: Indices | None = None,
        variables: Mapping[str, Floats] = {},
    ) -> None:
        steps, _, trials = readings.shape
        robots = copies * trials
        self.senses = senses
        self.commands: Sequence[str] = scenario.controller.outputs
        self.variables: Sequence[str] = list(variables)
        self.step_s, self.active = float(scenario.trial.step_s), np.ones(robots, np.bool_)
        self.steps_taken = np.tile(np.zeros(trials) + (steps if lengths is None else lengths), copies)
        self._readings, self._step = np.ascontiguousarray(np.tile(readings, copies)), 0
        self._running = np.arange(steps + 1)[:, None] < self.steps_taken
        self._remaining: list[int] = self._running.sum(axis=1).tolist()
        self._values = np.tile(np.reshape([*variables.values()], (len(variables), steps + 1, trials)), copies)

    def sense(self) -> Floats:
        return self._readings[self._step]  # type: ignore[no-any-return]

    def drive(self, commands: Floats) -> int:
        self._step += 1
        self.active = self._running[self._step]
        return self._remaining[self._step]

    def inspect(self) -> Floats:
        return self._values[:, self._step]


def input_env(inputs: Floats, scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]) -> tuple[BatchEnv, int]:
    """Give the controller's own inputs these values, of shape (cases, steps, inputs)."""
    readings = inputs[[trial.case for trial in trials]].transpose(1, 2, 0)
    return Stimuli(scenario, scenario.controller.inputs, readings, len(genomes)), len(readings)


def pose_env(
    poses: Floats, rules: Sequence[Rule], scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]
) -> tuple[BatchEnv, int]:
    """Show robots what they sense when set down at each of these poses, of shape (3, cases, steps)."""
    from evotick_evolution.envs.robots import still_simulation

    simulation, readings = still_simulation(scenario, rules, genomes, trials), []
    for pose in poses[:, [trial.case for trial in trials] * len(genomes)].transpose(2, 0, 1):
        simulation.set_down(pose)
        readings.append(simulation.sense().copy())
    env = Stimuli(scenario, simulation.senses, np.array(readings), 1)
    env.step_s = _POSE_S
    return env, len(readings)

"""Score genomes: cut the work into batches, roll each out, and put the results together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evotick_evolution.envs.base import MakeEnv
from evotick_evolution.envs.open_loop import Probe
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import FitnessFunction, Trajectory, joined
from evotick_evolution.evaluation.backends import Backend, Result
from evotick_evolution.evaluation.scores import Scores
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial


@dataclass(frozen=True)
class Evaluator:
    scenario: Scenario
    task: Task
    backend: Backend

    def __call__(self, genomes: Genomes, trials: Sequence[Trial]) -> Scores:
        return Scores._make(
            np.moveaxis(self.table(self.task.make_env, partial(scores_of, self.task), genomes, trials), -1, 0)
        )

    def on(self, scenario: Scenario) -> "Evaluator":
        return replace(self, scenario=scenario)

    def probe(self, probe: Probe, genomes: Genomes) -> Floats:
        """The answers, with genomes and cases as their first two axes."""
        return self.table(probe.make_env, lambda run, _: probe.answers(run), genomes, probe.trials)

    def trajectory(self, genome: Genome, trials: Sequence[Trial]) -> Trajectory:
        return joined(self._grid(self.task.make_env, lambda run, _: run, genome[None], trials)[0][1])

    def table(
        self,
        make_env: MakeEnv,
        reduce: Callable[[Trajectory, BatchController], Floats],
        genomes: Genomes,
        trials: Sequence[Trial],
    ) -> Floats:
        rows = self._grid(make_env, reduce, genomes, trials)
        return np.vstack([np.hstack([part.reshape(count, -1, *part.shape[1:]) for part in row]) for count, row in rows])

    def _grid(
        self,
        make_env: MakeEnv,
        reduce: Callable[[Trajectory, BatchController], Result],
        genomes: Genomes,
        trials: Sequence[Trial],
    ) -> list[tuple[int, list[Result]]]:
        """For each group of genomes, its size and its result on each group of trials."""
        genomes_each, trials_each = self.backend.batch_shape(self.scenario, len(genomes), len(trials))
        genome_groups = [genomes[first : first + genomes_each] for first in range(0, len(genomes), genomes_each)]
        trial_groups = [trials[first : first + trials_each] for first in range(0, len(trials), trials_each)]
        batches = [(some, few) for some in genome_groups for few in trial_groups]
        results = iter(self.backend.map(self.scenario, partial(_play, self.scenario, make_env, reduce), batches))
        return [(len(some), [next(results) for _ in trial_groups]) for some in genome_groups]


def _play(
    scenario: Scenario,
    make_env: MakeEnv,
    reduce: Callable[[Trajectory, BatchController], Result],
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Result:
    from evotick_evolution.envs.rollout import rollout  # Late, as a live run must not wait for numba.

    return reduce(rollout(scenario, *make_env(scenario, genomes, trials), controllers), controllers)


def one_each(function: FitnessFunction, run: Trajectory) -> Floats:
    values, robots = np.asarray(function(run), np.float64), run.running.shape[1]
    if values.shape != (robots,):
        raise InputError(
            f"the fitness function returned shape {values.shape} for {robots} robots; "
            "return one number for each robot, for example by summing over axis 0"
        )
    return values


def scores_of(task: Task, run: Trajectory, controllers: BatchController | None = None) -> Floats:
    """A row for each robot, and a column for each field of `Scores`."""
    fitness, zeros = one_each(task.fitness, run), np.zeros(run.running.shape[1])
    reached = one_each(task.reached, run) if task.reached else zeros
    shaped = task.shaped(run, fitness) if task.shaped else fitness
    crashed, squares = (run.crashed, run.squares_visited()) if run.scenario.arena else (zeros, zeros)
    unsettled = zeros + (controllers.unsettled_steps() if controllers else 0)
    return np.column_stack([fitness, shaped, reached, crashed, run.running.sum(axis=0), squares, unsettled])

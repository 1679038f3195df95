"""The work that benches do: play a batch's trials, and reduce them to scores."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.envs.trajectory import FitnessFunction, Performance
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.scores import Scores
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.base import Pretraining, Task
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial


def score(experiment: Experiment, task: Task, backend: Backend, genomes: Genomes, trials: Sequence[Trial]) -> Scores:
    return Scores._make(backend.run(experiment, partial(_score_batch, task), genomes, trials))


def lane_trials(experiment: Experiment, lanes: int) -> list[Trial]:
    """The same in every generation. The last number of a key says which lane it is."""
    return [Trial((experiment.seed, lane)) for lane in range(lanes)]


def warm_up_scores(experiment: Experiment, warm_up: Pretraining, backend: Backend, genomes: Genomes) -> Floats:
    trials = lane_trials(experiment, warm_up.lanes)
    return warm_up.score(experiment, *backend.run(experiment, warm_up.respond, genomes, trials))


def one_each(function: FitnessFunction, run: Performance) -> Floats:
    values, robots = np.asarray(function(run), np.float64), run.running.shape[1]
    if values.shape != (robots,):
        raise InputError(
            f"the fitness function returned shape {values.shape} for {robots} robots; "
            "return one number for each robot, for example by summing over axis 0"
        )
    return values


def scores_of(task: Task, run: Performance, unsettled_steps: Any = 0) -> Scores:
    """One value for each robot, in each field."""
    measures = run.crashed, run.running.sum(axis=0), run.squares_visited()
    fitness = one_each(task.fitness, run)
    reached = one_each(task.reached, run) if task.reached else np.zeros_like(fitness)
    shaped = task.shaped(run, fitness) if task.shaped else fitness
    return Scores(fitness, shaped, reached, *measures, unsettled_steps + np.zeros(len(fitness), np.int64))


def _score_batch(
    task: Task,
    experiment: Experiment,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Sequence[NDArray[Any]]:
    return scores_of(task, task.play(experiment, controllers, genomes, trials), controllers.unsettled_steps())

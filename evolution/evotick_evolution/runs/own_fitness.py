"""Put a user's fitness function in place of a task's."""

from dataclasses import replace

import numpy as np

from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.driving_score import driving_score
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.errors import InputError

_SAMPLE_GENOMES = 8


def name_of(fitness: FitnessFunction | None) -> str:
    """What an experiment's `own_fitness` holds."""
    return "" if fitness is None else getattr(fitness, "__name__", type(fitness).__name__)


def task_of(experiment: Experiment, fitness: FitnessFunction | None = None) -> Task:
    """The task's warm-up and shaping serve its own fitness, so they go with it."""
    task = task_named(experiment.task)
    if fitness is None and experiment.fitness_is_score:
        return replace(task, name="", fitness=driving_score, pretraining=None, shaped=None, is_summed=False)
    if fitness is not None:
        return replace(task, name="", fitness=fitness, pretraining=None, shaped=None, reads_only_ir=False)
    if experiment.own_fitness:
        raise InputError(
            f"this is scored by a Python function, `{experiment.own_fitness}`; pass it as `fitness=` "
            "in Python, or use --set own_fitness= to score by the task"
        )
    return task


def sample_scores(experiment: Experiment, task: Task) -> list[float]:
    """Score a few fixed genomes, if a script gives the fitness. Equal samples mean, in practice, an equal function."""
    if not (experiment.own_fitness or task.name):
        return []
    stream = np.random.default_rng(0)
    genomes = [experiment.kind.initial(stream) for _ in range(_SAMPLE_GENOMES)]
    with LocalBackend(1) as backend:
        scores = Evaluator(experiment, task, backend)(genomes, fresh_trials(0, StreamId.EVALUATION, 0, 2))
    return [float(each) for each in scores.fitness.ravel()]

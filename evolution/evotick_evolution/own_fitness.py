"""Put a user's fitness function in place of a task's."""

import numpy as np

from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import COMMANDS, SENSES
from evotick_evolution.rollout import scores_of
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.registry import task_named
from evotick_evolution.trajectory import FitnessFunction, Trajectory
from evotick_runtime.errors import InputError

_SAMPLE_ROBOTS = 7


def task_of(experiment: Experiment, fitness: FitnessFunction | None) -> Task:
    """The task's warm-up and shaping serve its own fitness, so they go with it."""
    task = task_named(experiment.task)
    if fitness is not None:
        return Task(task.settings_file, fitness)
    if experiment.own_fitness:
        raise InputError(
            f"this is scored by a Python function, `{experiment.own_fitness}`; pass it as `fitness=` "
            "in Python, or use --set own_fitness= to score by the task"
        )
    return task


def sample_scores(experiment: Experiment, fitness: FitnessFunction) -> list[float]:
    """Score a fixed, made-up trajectory. Equal samples mean, in practice, an equal function."""
    stream, steps = np.random.RandomState(0), experiment.trial.steps  # This generator's stream is frozen.

    def drawn(low: float, high: float, *channels: int) -> np.ndarray:
        return stream.uniform(low, high, (steps, *channels, _SAMPLE_ROBOTS))

    last_step = np.linspace(steps // 2, steps, _SAMPLE_ROBOTS, dtype=np.int64)
    step = np.arange(steps)[:, None]
    arena, wheels = experiment.arena, len(COMMANDS)
    pose = drawn(0, arena.width_cm), drawn(0, arena.height_cm), drawn(-np.pi, np.pi)
    signals = drawn(0, 1, len(SENSES)), drawn(-1, 1, wheels), drawn(-1, 1, wheels)
    run = Trajectory(experiment.trial.step_s, *pose, *signals, step == last_step, step <= last_step)
    return [float(score) for score in scores_of(fitness, run).fitness]

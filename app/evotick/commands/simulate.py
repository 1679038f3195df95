"""`simulate`: every step of any controller's trials, in the fast simulator."""

from dataclasses import dataclass, fields, replace

import numpy as np

from evotick.commands.evaluate import evaluation_trials
from evotick_evolution.config import Overrides
from evotick_evolution.envs.trajectory import FitnessFunction, Trajectory, joined
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import mean_over_sets
from evotick_evolution.runs.given import AnyController, champion_of, workers_for
from evotick_evolution.runs.loading import TaskOrFile
from evotick_evolution.runs.own_fitness import task_of
from evotick_evolution.tasks.base import one_each
from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError

MAX_STEPS = 20_000_000
"""In all the trials together. Each takes about 150 bytes."""


@dataclass(frozen=True, eq=False)
class Simulated(Trajectory):
    """A trajectory with a robot for each trial, and its scores."""

    fitness: Floats
    """Shape (trials,)."""
    score: float
    """The trials' fitness, averaged as evolution and `evaluate` do."""


def simulate(
    controller: AnyController,
    task: TaskOrFile | None = None,
    *,
    trials: int | None = None,
    seed: int = 0,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    workers: int | None = 1,
) -> Simulated:
    """Run a function, a `Controller` or a champion on one set of trials, or on `trials` of them.

    A function is the one that `run` takes. It is given arrays of shape (robots,) if its answers stay the same, and
    is otherwise called once for each robot. `task` is `avoid` by default, and a champion brings its own. The
    trials are those of `evaluate` with the same `seed`.
    """
    champion = champion_of(controller, task, settings)
    experiment, goal = champion.experiment, task_of(champion.experiment, fitness)
    chosen = evaluation_trials(experiment.trial.count if trials is None else trials, seed)
    if len(chosen) * experiment.trial.steps > MAX_STEPS:
        raise InputError(f"that is more than the {MAX_STEPS:,} steps that can be kept; use fewer trials, or `evaluate`")
    with LocalBackend(workers_for(champion, workers)) as backend:
        runs = Evaluator(experiment, goal, backend).trajectories(champion.genome, chosen)
    run, scores = (
        replace(joined(runs), scenario=experiment),
        np.concatenate([one_each(goal.fitness, each) for each in runs]),
    )
    score = mean_over_sets(scores, experiment.trial.count, experiment.trial.average)
    return Simulated(*(getattr(run, field.name) for field in fields(run)), scores, score)  # type: ignore[call-arg]

"""An evaluator with no simulator, for testing searches alone."""

from functools import cache

import numpy as np

from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.tasks.registry import task_named


@cache
def _experiment(task, pairs):
    return load_experiment(task, dict(pairs))


def evaluator_of(score_of, task="avoid", settings=()):
    """`score_of(genome, trial, scenario)` is what was reached, and half the fitness."""

    class Stated(Evaluator):
        def _scores(self, apply, make_env, reduce, genomes, trials):
            table = np.array(
                [[score_of(genome, trial, self.scenario) for trial in trials] for genome in genomes], float
            )
            return Scores({"fitness": 2 * table, "shaped": table, "reached": table}, self.scenario.trial.average)

    return Stated(_experiment(task, tuple(dict(settings).items())), task_named(task), LocalBackend(1), generation=1)

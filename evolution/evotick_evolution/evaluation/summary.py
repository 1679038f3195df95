"""Sum up a genome's trials, and hold them against the bar."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import Success, TrialSettings
from evotick_evolution.evaluation.scores import Scores, mean_over_sets
from evotick_runtime.arrays import Floats


class TrialSummary(NamedTuple):
    """One genome's results over some trials."""

    fitness: float
    reached: float
    crashes: int
    squares: float
    trials: int

    def meets(self, bar: Success) -> bool:
        fit = bar.is_set and self.fitness >= (-np.inf if bar.fitness is None else bar.fitness)
        safe = bar.crashes is None or self.crashes <= bar.crashes
        return fit and safe and self.reached >= bar.reached and self.squares >= bar.squares


def summary_of(scores: Scores, trial: TrialSettings) -> TrialSummary:
    fitness = mean_over_sets(scores.fitness[0], trial.count, trial.average)
    means = float(scores["reached"].mean()), float(scores.or_zeros("squares").mean())
    return TrialSummary(fitness, means[0], int(scores.or_zeros("crashed").sum()), means[1], scores.fitness.size)


def is_promising(summary: TrialSummary, bar: Success, set_size: int) -> bool:
    """Whether a few training trials make a genome worth validating: they are half way from the bar to perfect."""
    crashes = bar.crashes and bar.crashes * summary.trials // (2 * bar.sets * set_size)
    return summary.meets(structs.replace(bar, reached=bar.reached and (bar.reached + 1) / 2, crashes=crashes))


def trials_passed(scores: Scores, bar: Success) -> Floats:
    """How far each trial succeeded on its own: it reached the task's goal, or else met the bar."""
    if bar.reached:
        return scores["reached"]
    good = scores.fitness >= (-np.inf if bar.fitness is None else bar.fitness)
    crashed = scores.or_zeros("crashed") & (bar.crashes is not None)
    return np.asarray(good & ~crashed & (scores.or_zeros("squares") >= bar.squares), np.float64)

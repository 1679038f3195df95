"""The outcome of trials, and how trials add up to a genome's score."""

from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices


class Scores(NamedTuple):
    """Each array has shape (genomes, trials)."""

    fitness: Floats
    shaped: Floats
    reached: Floats
    """How much of the task's goal was reached, from 0 to 1."""
    crashed: Flags
    steps: Indices
    squares: Indices
    unsettled_steps: Indices
    """Steps on which the chip model's currents did not balance."""

    def of(self, genome: int) -> "Scores":
        return Scores._make(column[genome : genome + 1] for column in self)


def averaged(trial_scores: Floats, average: str = "worst-first") -> Floats:
    """Over the last axis: the mean, or Eq. 1 of Garvie et al., in which the worse a trial the more it counts.

    A score that is not a finite number makes the result NaN.
    """
    count = trial_scores.shape[-1]
    worst_first = np.sort(np.where(np.isfinite(trial_scores), trial_scores, np.nan), axis=-1)
    weights = np.ones(count) if average == "mean" else np.arange(count, 0, -1)
    return np.asarray((worst_first * weights).sum(axis=-1) / weights.sum())


def mean_over_sets(trial_scores: Floats, set_size: int, average: str) -> float:
    """The mean score of one genome's sets. A short last set counts by its size."""
    whole = len(trial_scores) // set_size * set_size
    total = averaged(trial_scores[:whole].reshape(-1, set_size), average).sum() * set_size
    if rest := len(trial_scores) - whole:
        total += averaged(trial_scores[whole:], average) * rest
    return float(total / len(trial_scores))


def best_first(scores: Floats) -> Indices:
    """Ties keep their order, and NaN comes last."""
    return np.argsort(-scores, kind="stable")

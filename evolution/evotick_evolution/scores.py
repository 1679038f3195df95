"""The outcome of trials, and how trials add up to a genome's score."""

from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices


class Scores(NamedTuple):
    """Each array has shape (genomes, trials)."""

    fitness: Floats
    crashed: Flags
    steps: Indices
    squares: Indices

    def of(self, genome: int) -> "Scores":
        return Scores._make(column[genome : genome + 1] for column in self)


def rank_weighted(trial_scores: Floats) -> Floats:
    """Garvie et al., Eq. 1, over the last axis: the worse a trial, the more it counts.

    A score that is not a finite number makes the result NaN.
    """
    count = trial_scores.shape[-1]
    worst_first = np.sort(np.where(np.isfinite(trial_scores), trial_scores, np.nan), axis=-1)
    return np.asarray((worst_first * np.arange(count, 0, -1)).sum(axis=-1) * 2 / (count * (count + 1)))


def mean_over_sets(trial_scores: Floats, set_size: int) -> float:
    """The mean rank-weighted score of one genome's sets. A short last set counts by its size."""
    sets = np.split(trial_scores, range(set_size, len(trial_scores), set_size))
    return float(np.average([rank_weighted(each) for each in sets], weights=[len(each) for each in sets]))


def best_first(scores: Floats) -> Indices:
    """Ties keep their order, and NaN comes last."""
    return np.argsort(-scores, kind="stable")

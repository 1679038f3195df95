"""The outcome of trials, and how trials add up to a genome's score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices


@dataclass(frozen=True)
class Scores:
    """`scores["name"]` has genomes and trials as its first two axes.

    There are `fitness`, `shaped`, `reached` (from 0 to 1), `steps`, `unsettled_steps` and the task's own measures.
    A robot has `crashed` and `squares` too.
    """

    measures: Mapping[str, NDArray[Any]]
    average: str = "mean"

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.measures[name]

    @property
    def fitness(self) -> Floats:
        """Shape (genomes, trials)."""
        return self["fitness"]

    @property
    def score(self) -> Floats:
        """Shape (genomes,): each genome's trials, averaged as the task does. NaN if one was not finite."""
        return averaged(self.fitness, self.average)

    def or_zeros(self, name: str) -> NDArray[Any]:
        """For a measure that not every task has."""
        return self.measures.get(name, np.zeros(self.fitness.shape, np.bool_))

    def of(self, genomes: int | Indices) -> "Scores":
        """One row, which has all the trials of these genomes."""
        rows = {name: values[np.atleast_1d(genomes)] for name, values in self.measures.items()}
        return Scores({name: values.reshape(1, -1, *values.shape[2:]) for name, values in rows.items()}, self.average)


def concatenated(parts: Sequence[Scores], axis: int) -> Scores:
    """More genomes along axis 0, or more trials along axis 1."""
    measures = {name: np.concatenate([part[name] for part in parts], axis) for name in parts[0].measures}
    return Scores(measures, parts[0].average)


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

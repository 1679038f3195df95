"""The part of a genome that can change by degrees: weights, transistor sizes and filter positions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats


class Parameters(NamedTuple):
    """Each field has an entry for each parameter."""

    values: Floats
    levels: Sequence[Floats]
    """The values that it can take, rising."""
    least_scales: Floats
    scale_shares: Floats
    """A useful step is the least one, and this share of the value."""
    prior_mean: Floats
    """Where it returns to while nothing depends on it; NaN if it stays where it is."""

    def joined(self, other: "Parameters") -> "Parameters":
        return Parameters._make(
            [*own, *theirs] if isinstance(own, list) else np.concatenate([own, theirs])
            for own, theirs in zip(self, other, strict=True)
        )

    def scales(self, values: Floats) -> Floats:
        return self.least_scales + self.scale_shares * np.abs(values)

    def within_limits(self, rows: Floats, covariance: Floats) -> Floats:
        """Hold each that is past a limit there, and move the others to make up for it, as `covariance` allows."""
        low, high = np.transpose([(each[0], each[-1]) for each in self.levels])
        rows = rows.copy()
        for row in rows:
            held = np.zeros(len(row), np.bool_)
            while (beyond := ((row < low) | (row > high)) & ~held).any():
                held |= beyond
                row -= covariance[:, held] @ np.linalg.solve(
                    covariance[held][:, held], (row - np.clip(row, low, high))[held]
                )
        return np.asarray(np.clip(rows, low, high))

    def nudged(self, values: Floats, steps: Floats) -> Floats:
        """For each parameter, the level nearest to a step away, other than the one that it is at."""
        others = (levels[np.abs(levels - value) > 1e-9] for levels, value in zip(self.levels, values, strict=True))
        return np.array([each[np.abs(each - aim).argmin()] for each, aim in zip(others, values + steps, strict=True)])


class Rounding:
    """Rounds one parameter at a time, and moves the rest to make up for it (Babai's nearest plane).

    `precision` says how much each pair of errors matters. The coarsest go first.
    """

    def __init__(self, parameters: Parameters, precision: Floats) -> None:
        gaps = np.array([np.diff(levels).min() for levels in parameters.levels])
        nearest = parameters.nudged(parameters.values, gaps / 2)
        self._order = np.argsort(-np.diag(precision) * np.square(nearest - parameters.values), kind="stable")
        factor = np.linalg.cholesky(np.linalg.inv(precision)[np.ix_(self._order, self._order)])
        self._cholesky, self._levels = (
            (factor / np.diag(factor)).T,
            [parameters.levels[parameter] for parameter in self._order],
        )

    def __call__(self, rows: Floats) -> Floats:
        rows = rows[:, self._order]
        for place, levels in enumerate(self._levels):
            level = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, rows[:, place])]
            rows += np.outer(level - rows[:, place], self._cholesky[place])
            rows[:, place] = level
        return rows[:, np.argsort(self._order)]

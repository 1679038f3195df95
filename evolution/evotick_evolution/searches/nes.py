"""Follow the slope of a noisy score by turning all of a genome's dials at once.

It is a natural evolution strategy. Pairs of children go opposite ways from a centre, which moves towards the
better of each pair. Their steps are measured by how much they change the commands, and not by how far the dials
turn: one transistor's size shifts an output so far that only several together can try anything else.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.parameters import Parameters, Rounding
from evotick_runtime.arrays import Floats

# Each of these three cools from its first value to its second.
_CHANGES = 0.04, 0.015
"""How much a step changes the commands, in each direction that can change them."""
_RATES = 1.2, 0.45
_SCALE_SHARES = 1.0, 0.5
_HALF_COOLED_GENERATIONS = 150
_MOMENTUM, _OLD_SENSITIVITY_KEPT = 0.7, 0.3
_STEP_RIDGE, _STEP_DOUBT = 3.0, 0.02
_ROUNDING_RIDGE, _ROUNDING_DOUBT = 1.0, 0.003
"""A ridge keeps idle dials within a useful turn. Doubt is the share of a dial's effect that others cannot cancel."""
_DECAY_RATE = 0.003
_PROBE_SCALE = 0.3


class Tuning(NamedTuple):
    """What one generation hands to the next, beside the genome that the dials belong to."""

    centre: Floats
    prior_mean: Floats
    momentum: Floats
    sensitivity: Floats
    """The product of each two dials' effects on the commands."""
    age: int = 0


def untuned(parameters: Parameters) -> Tuning:
    count = len(parameters.values)
    return Tuning(parameters.values, parameters.prior_mean, np.zeros(count), np.zeros((count, count)))


class Tuner:
    def __init__(self, parameters: Parameters, tuning: Tuning) -> None:
        self._parameters, self._tuning = parameters, tuning
        warmth = 0.5 ** (tuning.age / _HALF_COOLED_GENERATIONS)
        self._change, self._rate, share = (
            cold + warmth * (hot - cold) for hot, cold in (_CHANGES, _RATES, _SCALE_SHARES)
        )
        self._scales = share * parameters.scales((tuning.centre + np.nan_to_num(tuning.prior_mean)) / 2)
        self._covariance = np.linalg.inv(self._precision(_STEP_RIDGE, _STEP_DOUBT))
        self._rounded = Rounding(parameters, self._precision(_ROUNDING_RIDGE, _ROUNDING_DOUBT))

    def _precision(self, ridge: float, doubt: float) -> Floats:
        sensitivity = self._tuning.sensitivity / self._change**2
        return np.asarray(sensitivity + np.diag(doubt * np.diag(sensitivity) + ridge / self._scales**2))

    def centre(self) -> Floats:
        return np.asarray(self._rounded(self._tuning.centre[None])[0])

    def probes(self, stream: Generator) -> Floats:
        """The centre, and then the centre with each dial nudged."""
        centre = self.centre()
        steps = _PROBE_SCALE * self._scales * stream.choice([-1, 1], len(centre))
        return np.vstack([centre, centre + np.diag(self._parameters.nudged(centre, steps) - centre)])

    def probed(self, probes: Floats, commands: Floats) -> Tuning:
        """`commands` has a row for each probe, whose length is the root mean square of what it holds."""
        effects = np.nan_to_num(commands[1:] - commands[0]) / np.diag(probes[1:] - probes[0])[:, None]
        kept = _OLD_SENSITIVITY_KEPT * self._tuning.sensitivity.any()
        # einsum, because BLAS may add in another order when it has more threads.
        sensitivity = kept * self._tuning.sensitivity + (1 - kept) * np.einsum("ik,jk->ij", effects, effects)
        return self._tuning._replace(sensitivity=sensitivity)

    def pairs(self, count: int, stream: Generator) -> Floats:
        """Shape (count, 2, dials)."""
        steps = stream.normal(size=(count, 1, len(self._scales))) @ np.linalg.cholesky(self._covariance).T * [[1], [-1]]
        rows = self._parameters.within_limits(self._tuning.centre + steps.reshape(2 * count, -1), self._covariance)
        return self._rounded(rows).reshape(steps.shape)

    def moved(self, pairs: Floats, scores: Floats) -> Tuning:
        """`scores` has shape (count, 2). A pair with a score that is not finite has no say."""
        tuning, leads = self._tuning, np.nan_to_num(scores[:, 0] - scores[:, 1], posinf=0, neginf=0)
        gradient = leads @ (pairs[:, 0] - pairs[:, 1]) / (2 * len(leads) * np.sqrt(np.square(leads).mean()) + 1e-300)
        momentum = _MOMENTUM * tuning.momentum + (1 - _MOMENTUM) * gradient
        decay = np.nan_to_num(tuning.centre - tuning.prior_mean) * _STEP_RIDGE / self._scales**2
        centre = tuning.centre + self._rate * momentum - _DECAY_RATE * self._covariance @ decay
        (centre,) = self._parameters.within_limits(centre[None], self._covariance)
        return tuning._replace(centre=centre, momentum=momentum, age=tuning.age + 1)

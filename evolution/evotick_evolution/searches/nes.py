"""A natural evolution strategy, with antithetic sampling and a measured preconditioner.

See Wierstra et al. (2014), "Natural evolution strategies", and Salimans et al. (2017) for the antithetic pairs.

1. Probes measure J, each parameter's effect on the commands. Steps are drawn as d ~ N(0, C), where
   C = (J J' / c^2 + doubt * diag(J J' / c^2) + ridge / s^2)^-1, c is a useful change in the commands, and s holds
   the parameters' own scales. This is the Gauss-Newton metric, as in Lehman et al.'s (2018) safe mutations. It
   matters because one transistor's size shifts an output so far that only several together can try anything else.
2. The n pairs m + d and m - d are scored, and lead by l = f(m + d) - f(m - d).
3. The natural gradient is g = sum(l d) / (n rms(l)). With momentum v <- 0.7 v + 0.3 g, the centre moves by
   m <- m + rate v - decay C ridge (m - prior mean) / s^2.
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
_MOMENTUM, _OLD_SENSITIVITY_KEPT = 0.7, 0.3
_STEP_RIDGE, _STEP_DOUBT = 3.0, 0.02
_ROUNDING_RIDGE, _ROUNDING_DOUBT = 1.0, 0.003
"""A ridge keeps idle parameters near. Doubt is the share of a parameter's effect that others cannot cancel."""
_DECAY_RATE = 0.003
_PROBE_SCALE = 0.3


class Distribution(NamedTuple):
    """What one generation hands to the next, beside the genome that the parameters belong to."""

    centre: Floats
    prior_mean: Floats
    momentum: Floats
    sensitivity: Floats
    """The product of each two parameters' effects on the commands."""
    age: int = 0


def first_distribution(parameters: Parameters) -> Distribution:
    count = len(parameters.values)
    return Distribution(parameters.values, parameters.prior_mean, np.zeros(count), np.zeros((count, count)))


class Nes:
    def __init__(self, parameters: Parameters, distribution: Distribution, cooling_generations: int) -> None:
        self._parameters, self._distribution = parameters, distribution
        warmth = 0.5 ** (distribution.age / cooling_generations)
        self._change, self._rate, share = (
            cold + warmth * (hot - cold) for hot, cold in (_CHANGES, _RATES, _SCALE_SHARES)
        )
        self._scales = share * parameters.scales((distribution.centre + np.nan_to_num(distribution.prior_mean)) / 2)
        self._covariance = np.linalg.inv(self._precision(_STEP_RIDGE, _STEP_DOUBT))
        self._rounded = Rounding(parameters, self._precision(_ROUNDING_RIDGE, _ROUNDING_DOUBT))

    def _precision(self, ridge: float, doubt: float) -> Floats:
        sensitivity = self._distribution.sensitivity / self._change**2
        return np.asarray(sensitivity + np.diag(doubt * np.diag(sensitivity) + ridge / self._scales**2))

    def centre(self) -> Floats:
        return np.asarray(self._rounded(self._distribution.centre[None])[0])

    def probes(self, stream: Generator) -> Floats:
        """The centre, and then the centre with each parameter nudged."""
        centre = self.centre()
        steps = _PROBE_SCALE * self._scales * stream.choice([-1, 1], len(centre))
        return np.vstack([centre, centre + np.diag(self._parameters.nudged(centre, steps) - centre)])

    def probed(self, probes: Floats, commands: Floats) -> Distribution:
        """`commands` has a row for each probe, whose length is the root mean square of what it holds."""
        effects = np.nan_to_num(commands[1:] - commands[0]) / np.diag(probes[1:] - probes[0])[:, None]
        kept = _OLD_SENSITIVITY_KEPT * self._distribution.sensitivity.any()
        # einsum, because BLAS may add in another order when it has more threads.
        sensitivity = kept * self._distribution.sensitivity + (1 - kept) * np.einsum("ik,jk->ij", effects, effects)
        return self._distribution._replace(sensitivity=sensitivity)

    def pairs(self, count: int, stream: Generator) -> Floats:
        """Shape (count, 2, parameters)."""
        steps = stream.normal(size=(count, 1, len(self._scales))) @ np.linalg.cholesky(self._covariance).T * [[1], [-1]]
        rows = self._parameters.within_limits(
            self._distribution.centre + steps.reshape(2 * count, -1), self._covariance
        )
        return self._rounded(rows).reshape(steps.shape)

    def moved(self, pairs: Floats, scores: Floats) -> Distribution:
        """`scores` has shape (count, 2). A pair with a score that is not finite has no say."""
        distribution, leads = self._distribution, np.nan_to_num(scores[:, 0] - scores[:, 1], posinf=0, neginf=0)
        gradient = leads @ (pairs[:, 0] - pairs[:, 1]) / (2 * len(leads) * np.sqrt(np.square(leads).mean()) + 1e-300)
        momentum = _MOMENTUM * distribution.momentum + (1 - _MOMENTUM) * gradient
        decay = np.nan_to_num(distribution.centre - distribution.prior_mean) * _STEP_RIDGE / self._scales**2
        centre = distribution.centre + self._rate * momentum - _DECAY_RATE * self._covariance @ decay
        (centre,) = self._parameters.within_limits(centre[None], self._covariance)
        return distribution._replace(centre=centre, momentum=momentum, age=distribution.age + 1)

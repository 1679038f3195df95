"""Compare samples in which a failed run says only that success would have taken longer."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from evotick_runtime.arrays import Floats


class Sample(NamedTuple):
    values: Sequence[float]
    censored: Sequence[bool]
    """Where true, the real value is greater than the one given."""


class Comparison(NamedTuple):
    first: str
    second: str
    u: float
    p: float
    p_bonferroni: float
    a12: float
    """Vargha and Delaney's effect size: the chance that the first's value is the greater, with ties halved."""


def median(sample: Sample) -> float | None:
    """Kaplan-Meier's, or None if half of the runs never succeeded."""
    curve = stats.ecdf(stats.CensoredData.right_censored(sample.values, sample.censored)).sf
    at_half, below = (curve.quantiles[curve.probabilities < 0.5 + slack] for slack in (1e-9, -1e-9))
    return float(at_half[0] + below[0]) / 2 if len(below) else None


def compare_all(samples: Mapping[str, Sample]) -> list[Comparison]:
    """Two-sided Mann-Whitney tests of every pair."""
    pairs, comparisons = list(combinations(samples, 2)), []
    for names in pairs:
        first, second = _comparable(*(samples[name] for name in names))
        u, p = stats.mannwhitneyu(first, second)
        p = 1.0 if len({*first, *second}) == 1 else float(p)
        comparisons.append(
            Comparison(*names, float(u), p, min(p * len(pairs), 1.0), float(u) / (len(first) * len(second)))
        )
    return comparisons


def _comparable(*samples: Sample) -> list[Floats]:
    """Past the earliest failure nothing can be ranked against it, so all that is later ties for last."""
    horizon = min(np.compress(each.censored, each.values).astype(float).min(initial=math.inf) for each in samples)
    return [
        np.where(np.logical_or(each.censored, np.greater(each.values, horizon)), math.inf, each.values)
        for each in samples
    ]


def confidence_band(curves: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and the reach of its 95% interval by Student's t."""
    count = len(curves)
    if count < 2:
        return curves.mean(axis=0), np.zeros(curves.shape[1])
    return curves.mean(axis=0), stats.t.ppf(0.975, count - 1) * curves.std(axis=0, ddof=1) / math.sqrt(count)

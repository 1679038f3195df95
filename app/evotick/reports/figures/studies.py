"""Figures that compare a study's conditions."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from evotick.reports.figures.canvas import literal, new_axes, svg_of
from evotick_evolution.studies.jobs import Finished
from evotick_evolution.studies.statistics import Sample, confidence_band

_MAX_POINTS = 300


def bands_figure(runs: Mapping[str, Sequence[Finished]]) -> str:
    """A run that has ended keeps its last score."""
    axes = new_axes("generation", "best fitness: mean and 95% interval")
    for name, own in runs.items():
        curves = [np.array(run.curve, np.float64).T for run in own if run.curve]
        if not curves:
            continue
        span = min(curve[0, 0] for curve in curves), max(curve[0, -1] for curve in curves)
        generations = np.unique(np.linspace(*span, _MAX_POINTS).round())
        mean, reach = confidence_band(np.array([np.interp(generations, curve[0], curve[2]) for curve in curves]))
        (line,) = axes.plot(generations, mean, marker="." * (len(mean) < 20), label=literal(name))
        axes.fill_between(generations, mean - reach, mean + reach, color=line.get_color(), alpha=0.18, linewidth=0)
    if axes.lines:
        axes.legend(frameon=False)
    return svg_of(axes)


def successes_figure(samples: Mapping[str, Sample]) -> str:
    """Kaplan-Meier curves. A tick marks a run that gave up."""
    axes = new_axes("evaluations, in all stages", "share of runs that have succeeded")
    for name, sample in samples.items():
        curve = stats.ecdf(stats.CensoredData.right_censored(*sample)).cdf
        (line,) = axes.step([0, *curve.quantiles], [0, *curve.probabilities], where="post", label=literal(name))
        given_up = np.compress(sample.censored, sample.values)
        axes.plot(given_up, curve.evaluate(given_up), "|", color=line.get_color(), markersize=12)
    axes.set_ylim(-0.03, 1.03)
    axes.legend(frameon=False)
    return svg_of(axes)

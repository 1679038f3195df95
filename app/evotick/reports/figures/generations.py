"""Figures of how a run went."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from evotick.reports.figures.canvas import INK, PALE, new_axes, svg_of
from evotick_evolution.runs.checkpoint import Generation
from evotick_runtime.arrays import Floats, Indices


def curves_figure(history: Sequence[Generation], columns: Sequence[str], ylabel: str, bar: float | None = None) -> str:
    axes = new_axes("generation", ylabel)
    rows = [each.row() for each in history if each.stage == "task"]
    for column in columns:
        values = np.array([row[column] for row in rows], np.float64)
        label = column.removeprefix("rule_").replace("_", " ")
        axes.plot([row["generation"] for row in rows], values, marker="." * (len(rows) < 50), label=label)
    if len(rows) < len(history):
        axes.axvspan(0, len(history) - len(rows), color=PALE, label="warm-up, no robot")
    if bar is not None:
        axes.axhline(bar, color=INK, linestyle=":", label="needed for success")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="upper left", frameon=False)
    return svg_of(axes)


def tournament_figure(generations: Indices, scores: Floats) -> str:
    axes = new_axes("the rival's generation", "the champion's generation")
    span = (generations[0] - 0.5, generations[-1] + 0.5)
    image = axes.imshow(scores, origin="lower", extent=(*span, *span), vmin=0, vmax=1, interpolation="none")
    axes.figure.colorbar(image, ax=axes, label="the champion's score")
    return svg_of(axes)

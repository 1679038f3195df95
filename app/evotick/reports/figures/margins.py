"""A sweep, with a panel for each setting."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evotick.reports.figures.canvas import INK, literal, svg_of
from evotick_evolution.sim_to_real.margins import Axis, Point, margin

_COLUMNS, _RED, _HOLDS = 3, "#c8402f", "#dcefdc"


def margins_figure(settings: Sequence[Axis], points: Sequence[Sequence[Point]]) -> str:
    columns, rows = min(len(settings), _COLUMNS), -(-len(settings) // _COLUMNS)
    figure = Figure(figsize=(2 + 3 * columns, 0.6 + 2.1 * rows), layout="constrained")
    for place, (setting, own) in enumerate(zip(settings, points, strict=True)):
        axes = figure.add_subplot(rows, columns, place + 1, xlabel=literal(setting.name))
        is_ordered, held = setting.nominal is not None, margin(setting, own)
        x, line = ([*setting.values], "-") if is_ordered else ([literal(str(each)) for each in setting.values], "")
        axes.plot(x, np.array([point.fitness for point in own], float), "o" + line, color=INK, label="fitness")
        axes.set_ylabel("fitness" * (not place % columns))
        crashes = axes.twinx()
        crashes.plot(x, [point.crash_rate for point in own], "x" + line, color=_RED, label="trials that crash")
        crashes.set_ylim(-0.04, 1.04)
        crashes.yaxis.set_major_formatter(PercentFormatter(1))
        crashes.tick_params(axis="y", colors=_RED, labelright=place % columns == columns - 1)
        if setting.nominal is not None and held:
            axes.axvspan(min(held), max(held), color=_HOLDS, label="it holds")
            axes.axvline(setting.nominal, color=INK, linestyle=":", label="nominal")
    scores = [0.0, *(point.fitness or 0.0 for own in points for point in own)]
    for axes in figure.axes[::2]:
        axes.set_ylim(min(scores) - 0.04 * (span := max(scores) - min(scores) or 1), max(scores) + 0.06 * span)
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=4, frameon=False)
    return svg_of(figure.axes[0])

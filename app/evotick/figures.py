"""Figures as inline SVG."""

import io
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evotick_evolution.evolution import Generation
from evotick_evolution.traces import Trace
from evotick_runtime.arrays import Floats
from evotick_sims.arena import Arena, Capsule

_INK = "#39434f"


def fitness_figure(history: Sequence[Generation], bar: float | None) -> str:
    figure = Figure(figsize=(5.4, 5))
    axes = figure.add_axes((0.14, 0.11, 0.83, 0.86), xlabel="generation", ylabel="fitness")
    tried = [each for each in history if each.stage == "task"]
    numbers, best, mean = (
        np.array([(g.generation, g.best, g.mean) for g in tried], np.float64).reshape(-1, 3).T
    )
    marker = "." if len(tried) < 50 else ""
    axes.plot(numbers, best, marker=marker, label="best")
    axes.plot(numbers, mean, marker=marker, label="mean")
    if len(tried) < len(history):
        axes.axvspan(0, len(history) - len(tried), color="#e8ecf2", label="warm-up, no robot")
    if bar is not None:
        axes.axhline(bar, color=_INK, linestyle=":", label="needed for success")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    return _svg(figure)


def paths_figure(arena: Arena, traces: Sequence[Trace]) -> str:
    figure = Figure(figsize=(5.4, 5))
    axes = figure.add_axes((0.14, 0.11, 0.83, 0.86), xlabel="x, cm", ylabel="y, cm", aspect="equal")
    axes.set(xlim=(0, arena.width_cm), ylim=(0, arena.height_cm))
    axes.add_collection(PolyCollection([_outline(each) for each in arena.capsules()], color=_INK))
    for trace in traces:
        (line,) = axes.plot(*trace.points_cm.T, linewidth=0.9, marker="o", markevery=[0])
        if trace.crashed:
            axes.plot(*trace.points_cm[-1], "x", color=line.get_color(), markersize=10, markeredgewidth=2)
    return _svg(figure)


def _outline(capsule: Capsule) -> Floats:
    start, end = complex(*capsule[:2]), complex(*capsule[2:4])
    cap = capsule.radius_cm * np.exp(1j * (np.angle(end - start) + np.linspace(-np.pi / 2, np.pi / 2, 13)))
    points = np.concatenate([end + cap, start - cap])
    return np.column_stack([points.real, points.imag])


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with mpl.rc_context({"svg.hashsalt": "evotick", "svg.fonttype": "none"}):
        FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]

"""Figures of what a champion does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Circle, Rectangle

from evotick.reports.figures.canvas import INK, new_axes, svg_of
from evotick_evolution.analysis.traces import paths_cm
from evotick_evolution.envs.trajectory import Trajectory
from evotick_runtime.arrays import Floats
from evotick_runtime.perception.retina import Image
from evotick_sims.arena import Capsule

_ZONE_COLOURS = {"target": "#f6c9c4", "lamp": "#ffe9a8", "switch": "#c9ced6"}


def paths_figure(run: Trajectory) -> str:
    arena, axes = run.arena, new_axes("x, cm", "y, cm")
    axes.set(xlim=(0, arena.width_cm), ylim=(0, arena.height_cm), aspect="equal")
    axes.spines[:].set_visible(True)
    for name, zone in arena.zones().items():
        axes.add_patch(Circle(zone.centre_cm, zone.radius_cm, color=_ZONE_COLOURS[name]))
    axes.add_collection(PolyCollection([_outline(each) for each in arena.capsules()], color=INK))
    for path_cm, crashed in zip(paths_cm(run), run.crashed, strict=True):
        (line,) = axes.plot(*path_cm.T, linewidth=0.9, marker="o", markevery=[0])
        if crashed:
            axes.plot(*path_cm[-1], "x", color=line.get_color(), markersize=10, markeredgewidth=2)
    return svg_of(axes)


def _outline(capsule: Capsule) -> Floats:
    start, end = complex(*capsule[:2]), complex(*capsule[2:4])
    cap = capsule.radius_cm * np.exp(1j * (np.angle(end - start) + np.linspace(-np.pi / 2, np.pi / 2, 13)))
    points = np.concatenate([end + cap, start - cap])
    return np.column_stack([points.real, points.imag])


def signals_figure(t_s: Floats, signals: Mapping[str, Floats], ylabel: str) -> str:
    axes = new_axes("time, s", ylabel)
    for name, values in signals.items():
        axes.plot(t_s, values, linewidth=1, label=name)
    if len(signals) <= 10:
        axes.legend(loc="upper right", frameon=False)
    return svg_of(axes)


def filters_figure(view: Image, filters: Sequence[Mapping[str, Any]]) -> str:
    """The view once for each filter, with that filter's white and black sections on it."""
    axes = new_axes("degrees clockwise from ahead")
    for row, each in enumerate(filters):
        axes.imshow(view, extent=(-180, 180, row + 0.9, row), aspect="auto", interpolation="none")
        for left, top, right, bottom, sign in each["sections"]:
            for lap in (-360, 0, 360):
                corner, size = ((360 * left - 180 + lap, row + 0.9 * top), (360 * (right - left), 0.9 * (bottom - top)))
                colours = {"facecolor": ("white" if sign > 0 else "black", 0.55), "edgecolor": "cyan"}
                axes.add_patch(Rectangle(corner, *size, **colours))  # type: ignore[arg-type]
    names = [f"vision_{row}\n{each['channel']}" for row, each in enumerate(filters)]
    axes.set(xlim=(-180, 180), ylim=(len(filters), 0), xticks=range(-180, 181, 90))
    axes.set_yticks(np.arange(len(filters)) + 0.45, names)
    return svg_of(axes)

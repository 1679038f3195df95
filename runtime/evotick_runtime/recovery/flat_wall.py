"""Explain readings as those of one or two flat walls, so as to tell what dead or late sensors would read."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from evotick_runtime.arrays import Floats

_FAINT = 0.05
_FARNESS = 1e-3
"""Of two walls that explain the readings equally, the one that would be seen less is believed."""


class FlatWall:
    """`levels` has shape (headings, gaps, channels), and is what sound sensors read.

    Headings go once round, anticlockwise from facing the wall. Gaps rise from 0, by `gap_s` seconds of full drive.
    """

    def __init__(self, levels: Floats, gap_s: float) -> None:
        self._levels, self._gap_s = levels, gap_s
        self._rows = levels.reshape(len(levels) * levels.shape[1], levels.shape[2])
        self._costs = _FARNESS * self._rows.sum(axis=1)

    def bearings_rad(self) -> list[float]:
        """Which way each channel looks."""
        facing = np.exp(-1j * math.tau * np.arange(len(self._levels)) / len(self._levels))
        return [round(each, 6) for each in np.angle(facing @ self._levels.sum(axis=1)).tolist()]

    def predicted(self, known: Mapping[int, float], ahead_s: float, turned_rad: float) -> list[float]:
        """Every channel after a move, from some channels before it. The distance is in seconds of full drive."""
        return self.after(self.walls(known), np.array([ahead_s]), np.array([turned_rad]))[0].tolist()  # type: ignore[no-any-return]

    def walls(self, known: Mapping[int, float]) -> list[tuple[int, int]]:
        """The heading and the gap of each wall that it takes to explain the readings of these channels."""
        levels, rows = np.array([*known.values()]), self._rows[:, list(known)]
        explained, walls = np.zeros(len(known)), list[tuple[int, int]]()
        while len(walls) < 2 and (levels - explained).max(initial=0) >= _FAINT:
            best = int((np.square(np.maximum(rows, explained) - levels) @ np.ones(len(known)) + self._costs).argmin())
            explained = np.maximum(explained, rows[best])
            walls.append(divmod(best, self._levels.shape[1]))
        return walls

    def after(self, walls: Sequence[tuple[int, int]], ahead_s: Floats, turned_rad: Floats) -> Floats:
        """The readings after each of several moves."""
        (headings, gaps, channels), step_rad = self._levels.shape, math.tau / len(self._levels)
        readings = np.zeros((len(ahead_s), channels))
        for heading, gap in walls:
            nearer = ahead_s / self._gap_s * np.cos(heading * step_rad + turned_rad / 2)
            places = np.rint([heading + turned_rad / step_rad, gap - nearer]).astype(np.int64)
            readings = np.maximum(readings, self._levels[places[0] % headings, places[1].clip(0, gaps - 1)])
        return readings

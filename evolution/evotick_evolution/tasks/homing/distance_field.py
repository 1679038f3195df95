"""How far the target is from everywhere in an arena, by the ways that a robot can drive."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_sims.arena import Arena

_CELL_CM, _MAX_CELLS_A_SIDE = 1.5, 160
_STRIDES = [(1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2)]
_BERTH_CM = 6.0
_TIGHT_COST, _BLOCKED_COST = 1.0, 8.0
"""What a centimetre counts for besides itself: when brushing an obstacle, and inside one."""


class DistanceField(NamedTuple):
    """Grids over the arena, with its cylinders where they are on average."""

    cell_cm: float
    room_cm: Floats
    """Between the robot's rim and the nearest obstacle."""
    length_cm: Floats
    """To the edge of the target."""
    direction_rad: Floats

    @property
    def is_free(self) -> Flags:
        return np.asarray(self.room_cm >= min(self.room_cm.max(), 0))

    @property
    def longest_cm(self) -> float:
        return max(float(self.length_cm[self.is_free].max()), self.cell_cm)

    def at(self, grid: Floats, x_cm: Floats, y_cm: Floats) -> Floats:
        column, row = (
            np.clip((place_cm / self.cell_cm).astype(np.int64), 0, size - 1)
            for place_cm, size in zip((x_cm, y_cm), grid.shape, strict=True)
        )
        return grid[column, row]


@lru_cache(maxsize=4)
def distance_field(arena: Arena, radius_cm: float) -> DistanceField:
    from scipy.ndimage import gaussian_filter

    assert arena.target
    cell_cm = max(_CELL_CM, max(arena.width_cm, arena.height_cm) / _MAX_CELLS_A_SIDE)
    x_cm, y_cm = (
        (np.arange(max(side_cm // cell_cm, 3)) + 0.5) * cell_cm for side_cm in (arena.width_cm, arena.height_cm)
    )
    places = x_cm[:, None] + 1j * y_cm
    room_cm = arena.gaps_cm(places) - radius_cm
    costs = 1 + _TIGHT_COST * np.clip(1 - room_cm / _BERTH_CM, 0, 1) + _BLOCKED_COST * (room_cm < -cell_cm)
    to_target_cm = np.abs(places - complex(*arena.target.centre_cm))
    goals = to_target_cm <= max(arena.target.radius_cm, to_target_cm.min())
    length_cm = _cheapest(costs * cell_cm, goals)
    slopes = np.gradient(gaussian_filter(length_cm, 1))
    return DistanceField(cell_cm, room_cm, length_cm, np.arctan2(-slopes[1], -slopes[0]))


def _cheapest(costs: Floats, goals: Flags) -> Floats:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    cells, links = np.arange(costs.size).reshape(costs.shape), []
    bordered = np.pad(cells, 2, constant_values=-1)
    for right, up in _STRIDES:
        others = np.roll(bordered, (-right, -up), (0, 1))[2:-2, 2:-2]
        start, end = cells[others >= 0], others[others >= 0]
        links.append((np.hypot(right, up) * (costs.flat[start] + costs.flat[end]) / 2, start, end))
    weights, starts, ends = map(np.concatenate, zip(*links, strict=True))
    graph = coo_array((weights, (starts, ends)), (costs.size, costs.size))
    return np.asarray(dijkstra(graph, directed=False, indices=cells[goals], min_only=True).reshape(costs.shape))

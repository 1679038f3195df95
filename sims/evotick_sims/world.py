"""An arena's obstacles, indexed by a grid so that a step costs the same however many there are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.kernels import inlined, kernel
from evotick_sims.arena import Arena
from evotick_sims.geometry import gap_cm, in_frame_of

_MAX_CELLS_A_SIDE = 256


class World(NamedTuple):
    obstacles: Floats
    cell_spans: Indices
    """For each cell of the grid, the first and past-the-last place in `nearby`."""
    nearby: NDArray[np.uint32]
    """The obstacles that may be within reach of a cell."""
    cell_cm: float
    reach_cm: float


@lru_cache(maxsize=8)
def build_world(arena: Arena, reach_cm: float) -> World:
    capsules = np.array(arena.capsules(), np.float64)
    starts, ends, radii = capsules[:, 0:2], capsules[:, 2:4], capsules[:, 4:5]
    lengths = np.hypot(*(ends - starts).T)[:, None]
    directions = np.where(lengths > 0, (ends - starts) / np.maximum(lengths, 1e-300), [1.0, 0.0])
    obstacles = np.column_stack([starts, directions, lengths, capsules[:, 4:]])

    size_cm = np.array([arena.width_cm, arena.height_cm])
    cell_cm = max(reach_cm / 3, float(size_cm.max()) / _MAX_CELLS_A_SIDE)
    shape = (size_cm // cell_cm).astype(np.int64) + 1
    corners_cm = [np.minimum(starts, ends) - radii - reach_cm, np.maximum(starts, ends) + radii + reach_cm]
    boxes = np.clip(np.stack(corners_cm, axis=1) // cell_cm, 0, shape - 1).astype(np.int64)
    spans = np.zeros((*shape, 2), np.int64)
    _file_obstacles(World(obstacles, spans, np.empty(0, np.uint32), cell_cm, reach_cm), boxes)
    counts = spans[..., 1].copy()
    spans[...] = (counts.cumsum().reshape(shape) - counts)[..., None]
    world = World(obstacles, spans, np.empty(counts.sum(), np.uint32), cell_cm, reach_cm)
    _file_obstacles(world, boxes)
    return world


@kernel
def _file_obstacles(world: World, boxes: Indices) -> None:
    """Append each obstacle to the cells near it; or only count them, if `nearby` is empty."""
    cell_cm = world.cell_cm
    for index in range(len(boxes)):
        obstacle = world.obstacles[index]
        for column in range(boxes[index, 0, 0], boxes[index, 1, 0] + 1):
            for row in range(boxes[index, 0, 1], boxes[index, 1, 1] + 1):
                along_cm, beside_cm = in_frame_of(obstacle, (column + 0.5) * cell_cm, (row + 0.5) * cell_cm)
                if gap_cm(obstacle, along_cm, beside_cm) <= world.reach_cm + 0.71 * cell_cm:
                    if len(world.nearby):
                        world.nearby[world.cell_spans[column, row, 1]] = index
                    world.cell_spans[column, row, 1] += 1


@inlined
def obstacles_near(world: World, x_cm: float, y_cm: float) -> range:
    """Places in `world.nearby`."""
    spans = world.cell_spans
    column = min(max(int(x_cm / world.cell_cm), 0), spans.shape[0] - 1)
    row = min(max(int(y_cm / world.cell_cm), 0), spans.shape[1] - 1)
    return range(spans[column, row, 0], spans[column, row, 1])


@kernel
def clearance_cm(world: World, x_cm: float, y_cm: float) -> float:
    """The distance from a point in the arena to the nearest obstacle, or the world's reach if less."""
    nearest_cm = world.reach_cm
    for place in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[place]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        nearest_cm = min(nearest_cm, gap_cm(obstacle, along_cm, beside_cm))
    return nearest_cm

"""An arena's obstacles, indexed by a grid so that a step costs the same however many there are."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_sims.arena import BLACK, BOUNDS, TALL_CM, Arena, Capsule
from evotick_sims.geometry import BLUE, RED, X, Y, gap_cm, in_frame_of
from evotick_sims.trials import Trial, Use

_MAX_CELLS_A_SIDE = 256
_NOTHING = Capsule(-1e6, -1e6, -1e6, -1e6, 0.0, 1.0, *BLACK, 0.0)
"""Far away, to fill a place in a layer that has fewer obstacles than others."""


class World(NamedTuple):
    obstacles: Floats
    """The solid ones, then the sheets. A simulation's world has a leading axis of layers, which robots take in turn."""
    solids: int
    cell_spans: Indices
    """For each cell of the grid, the first and past-the-last place in `nearby`."""
    nearby: NDArray[np.uint32]
    """The solid obstacles that may be within reach of a cell."""
    cell_cm: float
    reach_cm: float


@inlined
def world_of(fields: Any, robot: int) -> World:
    layers = fields[0]
    layer = robot % len(layers) if len(layers) > 1 else 0
    return World(layers[layer], fields[1], fields[2], fields[3], fields[4], fields[5])


def obstacle_table(capsules: Sequence[Capsule]) -> Floats:
    table = np.array(capsules, np.float64).reshape(-1, len(Capsule._fields))
    starts, spans = table[:, 0:2], table[:, 2:4] - table[:, 0:2]
    lengths = np.hypot(*spans.T)[:, None]
    directions = np.where(lengths > 0, spans / np.maximum(lengths, 1e-300), [1.0, 0.0])
    return np.column_stack([starts, directions, lengths, table[:, 4:]])


def world_for(
    arenas: Sequence[Arena], reach_cm: float, trials: Sequence[Trial], copies: int, disc_radius_cm: float = 0.0
) -> World:
    """One layer; or one for each trial if they vary; or one for each robot, whose disc is its last solid.

    `arenas` has each trial's. They have one size, and the same sheets.
    """
    are_same = all(arena is arenas[0] or arena == arenas[0] for arena in arenas[1:])
    world = _indexed(tuple(arenas[:1] if are_same else arenas), float(reach_cm), disc_radius_cm)
    layers, end = world.obstacles, world.solids - bool(disc_radius_cm)
    if disc_radius_cm or any(each.cylinders and (each.cylinder_shift_cm or each.cylinder_tint) for each in arenas):
        layers = np.resize(layers, (len(trials), *layers.shape[1:]))
        for layer, arena, trial in zip(layers, arenas, trials, strict=True):
            _scatter(layer[end - len(arena.cylinders) : end], arena, trial)
    return world._replace(obstacles=np.tile(layers, (copies, 1, 1)) if disc_radius_cm else layers)


def _scatter(cylinders: Floats, arena: Arena, trial: Trial) -> None:
    draws = trial.stream(Use.LAYOUT).uniform(-1, 1, (len(cylinders), 5))
    cylinders[:, X : Y + 1] += arena.cylinder_shift_cm * draws[:, :2]
    cylinders[:, RED : BLUE + 1] = np.minimum(
        cylinders[:, RED : BLUE + 1] * (1 + arena.cylinder_tint * draws[:, 2:]), 255
    )


@lru_cache(maxsize=8)
def _indexed(arenas: tuple[Arena, ...], reach_cm: float, disc_radius_cm: float) -> World:
    """A cell lists an obstacle if it may be near in any layer."""
    layers = [arena.capsules() for arena in arenas]
    count = max(map(len, layers))
    layers = [[*own[:BOUNDS], *[_NOTHING] * (count - len(own)), *own[BOUNDS:]] for own in layers]
    ends = np.array(layers, np.float64)
    margins_cm = np.full(count, reach_cm + math.sqrt(2) * max(arena.cylinder_shift_cm for arena in arenas))
    grown_cm = ends[..., 4:5] + margins_cm[:, None]
    lowest_cm = (np.minimum(ends[..., :2], ends[..., 2:4]) - grown_cm).min(axis=0)
    corners_cm = np.stack([lowest_cm, (np.maximum(ends[..., :2], ends[..., 2:4]) + grown_cm).max(axis=0)], axis=1)
    size_cm = np.array([arenas[0].width_cm, arenas[0].height_cm])
    discs = [_NOTHING._replace(radius_cm=disc_radius_cm, height_cm=TALL_CM)] if disc_radius_cm else []
    if discs:  # It may be anywhere, so every cell lists it.
        corners_cm, margins_cm = np.vstack([corners_cm, [[(0, 0), size_cm]]]), np.append(margins_cm, np.inf)

    cell_cm = max(reach_cm / 3, float(size_cm.max()) / _MAX_CELLS_A_SIDE)
    shape = (size_cm // cell_cm).astype(np.int64) + 1
    boxes = np.clip(corners_cm // cell_cm, 0, shape - 1).astype(np.int64)
    spans, sheets = np.zeros((*shape, 2), np.int64), arenas[0].sheets()
    table = obstacle_table([capsule for own in layers for capsule in (*own, *discs, *sheets)])
    obstacles = table.reshape(len(layers), -1, table.shape[1])
    world = World(obstacles, count + len(discs), spans, np.empty(0, np.uint32), cell_cm, reach_cm)
    _file_obstacles(world, boxes, margins_cm)
    counts = spans[..., 1].copy()
    spans[...] = (counts.cumsum().reshape(shape) - counts)[..., None]
    world = world._replace(nearby=np.empty(counts.sum(), np.uint32))
    _file_obstacles(world, boxes, margins_cm)
    return world


@inlined
def _is_within(layers: Floats, index: int, x_cm: float, y_cm: float, margin_cm: float) -> bool:
    for layer in range(len(layers)):
        along_cm, beside_cm = in_frame_of(layers[layer, index], x_cm, y_cm)
        if gap_cm(layers[layer, index], along_cm, beside_cm) <= margin_cm:
            return True
    return False


@kernel
def _file_obstacles(world: World, boxes: Indices, margins_cm: Floats) -> None:
    """Append each obstacle to the cells near it; or only count them, if `nearby` is empty."""
    cell_cm = world.cell_cm
    for index in range(len(boxes)):
        margin_cm = margins_cm[index] + 0.71 * cell_cm
        for column in range(boxes[index, 0, 0], boxes[index, 1, 0] + 1):
            for row in range(boxes[index, 0, 1], boxes[index, 1, 1] + 1):
                if _is_within(world.obstacles, index, (column + 0.5) * cell_cm, (row + 0.5) * cell_cm, margin_cm):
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

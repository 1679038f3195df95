"""The views of an empty room from a grid of places: rendered here, or sampled by a survey."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats
from evotick_runtime.kernels import kernel
from evotick_runtime.lanes import lane_rows, load, store
from evotick_runtime.perception.retina import COLUMNS, PIXEL_RAD, ROWS
from evotick_sims.arena import BOUNDS, Arena, Capsule
from evotick_sims.geometry import BLUE, RED
from evotick_sims.senses.sight import look, new_view
from evotick_sims.vision.drawing import ROW_FEET, draw
from evotick_sims.world import obstacle_table

_CELL_CM = 2.5
_MAX_CELLS_A_SIDE = 64
_RAYS_A_COLUMN = 4
_FLOOR = (125.0, 120.0, 110.0)
_PLANK_CM, _MAX_PLANKS, _GRAIN = 7.0, 40, 0.12
_DARKEST = 40
"""The real camera washes black out to this."""


class Room(NamedTuple):
    views: NDArray[np.uint8]
    """Shape (x, y, samples, 3 * COLUMNS, ROWS). All are turned to look along the x axis."""
    first_x_cm: float
    first_y_cm: float
    step_x_cm: float
    step_y_cm: float


def blank_room() -> Room:
    return Room(np.full((1, 1, 1, 3 * COLUMNS, ROWS), 128, np.uint8), 0.0, 0.0, 1.0, 1.0)


@lru_cache(maxsize=4)
def rendered_room(arena: Arena, eye_cm: float) -> Room:
    size_cm = np.array([arena.width_cm, arena.height_cm])
    shape = np.minimum(np.ceil(size_cm / _CELL_CM), _MAX_CELLS_A_SIDE).astype(np.int64)
    step_cm = size_cm / shape
    room = Room(np.empty((*shape, 1, 3 * COLUMNS, ROWS), np.uint8), *(step_cm / 2).tolist(), *step_cm.tolist())
    layers = tuple(obstacle_table(capsules) for capsules in (_planks(arena), arena.sheets()))
    for layer in layers:
        layer[:, RED : BLUE + 1] = np.clip(layer[:, RED : BLUE + 1], _DARKEST, 255)
    columns = _RAYS_A_COLUMN * COLUMNS
    _render(room, layers, float(eye_cm), ROW_FEET, new_view(columns, math.tau), lane_rows(3 * columns))
    return room


def _planks(arena: Arena) -> list[Capsule]:
    """The bounding walls, in strips of slightly different shades."""
    stream, planks = np.random.RandomState(0), []  # This generator's stream is frozen.
    for wall in arena.capsules()[:BOUNDS]:
        count = min(math.ceil(math.dist(wall[:2], wall[2:4]) / _PLANK_CM), _MAX_PLANKS)
        for start, end in pairwise(np.linspace(wall[:2], wall[2:4], count + 1).tolist()):
            colour = np.array(wall[6:9]) * stream.uniform(1 - _GRAIN, 1 + _GRAIN)
            planks.append(Capsule._make([*start, *end, 0, 0, *colour, wall.height_cm]))
    return planks


@kernel
def _render(
    room: Room, layers: tuple[Floats, ...], eye_cm: float, row_feet: Floats, view: Floats, fine: Floats
) -> None:
    for column in range(room.views.shape[0]):
        for row in range(room.views.shape[1]):
            x_cm, y_cm = room.first_x_cm + column * room.step_x_cm, room.first_y_cm + row * room.step_y_cm
            for strip in range(len(fine)):
                store(fine, strip, _FLOOR[strip % 3])
            for layer in layers:
                look(layer, x_cm, y_cm, 1.0, 0.0, view)
                draw(layer, view, row_feet, eye_cm, PIXEL_RAD, fine)
            for strip in range(3 * COLUMNS):
                first = (strip - strip % 3) * _RAYS_A_COLUMN + strip % 3
                for ray in range(1, _RAYS_A_COLUMN):
                    store(fine, first, load(fine, first) + load(fine, first + 3 * ray))
                for pixel in range(ROWS):
                    room.views[column, row, 0, strip, pixel] = fine[first, pixel] / _RAYS_A_COLUMN + 0.5

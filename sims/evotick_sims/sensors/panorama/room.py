"""The views of an empty room from a grid of places: rendered here, or sampled by a survey."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Singles
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import PIXEL_WIDTH, pixel_rows, store
from evotick_runtime.perception.retina import COLUMNS, ROWS
from evotick_sims.arena import BOUNDS, Arena, Capsule
from evotick_sims.geometry import BLUE, RED
from evotick_sims.sensors.panorama.drawing import draw
from evotick_sims.sensors.raycast import look, new_view
from evotick_sims.world import obstacle_table

VIEW_SHAPE = (3, ROWS, COLUMNS + PIXEL_WIDTH)
"""The first columns are repeated after the last, so that lanes can be loaded across the seam."""

_CELL_CM = 2.5
_MAX_CELLS_A_SIDE = 64
_RAYS_A_COLUMN = 4
FLOOR_COLOUR = (125.0, 120.0, 110.0)
_PLANK_CM, _MAX_PLANKS, _GRAIN = 7.0, 40, 0.12
_DARKEST = 40
"""The real camera washes black out to this."""


class Room(NamedTuple):
    views: NDArray[np.uint8]
    """Shape (x, y, samples, *VIEW_SHAPE). All are turned to look along the x axis."""
    first_x_cm: float
    first_y_cm: float
    step_x_cm: float
    step_y_cm: float


def blank_room() -> Room:
    return Room(np.full((1, 1, 1, *VIEW_SHAPE), 128, np.uint8), 0.0, 0.0, 1.0, 1.0)


@lru_cache(maxsize=4)
def rendered_room(arena: Arena, eye_cm: float) -> Room:
    size_cm = np.array([arena.width_cm, arena.height_cm])
    shape = np.minimum(np.ceil(size_cm / _CELL_CM), _MAX_CELLS_A_SIDE).astype(np.int64)
    step_cm = size_cm / shape
    room = Room(np.empty((*shape, 1, *VIEW_SHAPE), np.uint8), *(step_cm / 2).tolist(), *step_cm.tolist())
    columns = _RAYS_A_COLUMN * COLUMNS
    _render(room, decorations(arena), float(eye_cm), new_view(columns, math.tau), pixel_rows(3, ROWS, columns))
    return room


def decorations(arena: Arena) -> tuple[Floats, ...]:
    """Obstacle tables of what a camera sees on the bounding walls: the planks, and the sheets that cover them."""
    layers = tuple(obstacle_table(capsules) for capsules in (_planks(arena), arena.sheets()))
    for layer in layers:
        layer[:, RED : BLUE + 1] = np.clip(layer[:, RED : BLUE + 1], _DARKEST, 255)
    return layers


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
def _render(room: Room, layers: tuple[Floats, ...], eye_cm: float, view: Singles, fine: Singles) -> None:
    for x in range(room.views.shape[0]):
        for y in range(room.views.shape[1]):
            for colour in range(3):
                for block in range(fine[colour].size // PIXEL_WIDTH):
                    store(fine[colour], block, FLOOR_COLOUR[colour])
            for layer in layers:
                look(layer, room.first_x_cm + x * room.step_x_cm, room.first_y_cm + y * room.step_y_cm, 1.0, 0.0, view)
                draw(view, eye_cm, fine)
            for line in range(3 * ROWS):
                rays, pixels = fine[line // ROWS, line % ROWS], room.views[x, y, 0, line // ROWS, line % ROWS]
                for column in range(len(pixels)):
                    total, first = 0.0, column % COLUMNS * _RAYS_A_COLUMN
                    for ray in range(_RAYS_A_COLUMN):
                        total += rays[first + ray]
                    pixels[column] = total / _RAYS_A_COLUMN + 0.5

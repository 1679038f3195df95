"""Find what each column of a camera shows, with sixteen neighbouring columns in the lanes."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evotick_runtime.arrays import Floats, Singles
from evotick_runtime.kernels import inlined, kernel
from evotick_runtime.lanes import PIXEL_WIDTH, Lanes, lane_bits, larger, load, pixel_rows, store, where
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, RED, SIN, in_frame_of, ray_cm, turned_back

# The rows of a view. Red, green, blue and height are in the order of the obstacle table. The fences hold, for
# each four blocks of columns, the inward normals of their left edges, their right edges and their backs.
_COS, _SIN, _FENCE_X, _FENCE_Y, HIT_CM, COLOUR = range(6)
TOP_CM, _VIEW_ROWS = COLOUR + 3, COLOUR + 4
NOTHING_CM = NO_HIT_CM / 2
_GROUP = 4
_COVERS_CM = 2e-3


def new_view(columns: int, field_rad: float) -> Singles:
    """Columns run from left to right, and come in multiples of 64."""
    angles_rad = (0.5 - (np.arange(columns) + 0.5) / columns) * field_rad
    view, blocks = pixel_rows(_VIEW_ROWS, columns), angles_rad.reshape(-1, _GROUP, PIXEL_WIDTH)
    view[_COS], view[_SIN] = np.cos(angles_rad), np.sin(angles_rad)
    backs_rad = blocks.mean(axis=2)
    fences_rad = np.hstack([blocks[..., 0] - np.pi / 2, blocks[..., -1] + np.pi / 2, backs_rad, backs_rad]).ravel()
    view[_FENCE_X, : len(fences_rad)], view[_FENCE_Y, : len(fences_rad)] = (
        np.cos(fences_rad),
        np.sin(fences_rad),
    )
    return view


@inlined
def _keep_nearer(view: Singles, block: int, hit_cm: Lanes, obstacle: Floats) -> None:
    nearer = hit_cm < load(view[HIT_CM], block) + _COVERS_CM
    store(view[HIT_CM], block, where(nearer, hit_cm, load(view[HIT_CM], block)))
    for part in range(_VIEW_ROWS - COLOUR):
        store(view[COLOUR + part], block, where(nearer, obstacle[RED + part], load(view[COLOUR + part], block)))


@kernel
def look(obstacles: Floats, x_cm: float, y_cm: float, ahead_x: float, ahead_y: float, view: Singles) -> None:
    """Write each column's distance, colour and height. Of two obstacles in one place, the later is seen."""
    for block in range(view.shape[1] // PIXEL_WIDTH):
        store(view[HIT_CM], block, NOTHING_CM)
    for index in range(len(obstacles)):
        obstacle = obstacles[index]
        length_cm, radius_cm = obstacle[LENGTH], obstacle[RADIUS]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        frame_cos, frame_sin = turned_back(obstacle[COS], obstacle[SIN], ahead_x, ahead_y)
        ahead_cm, left_cm = turned_back(-along_cm, -beside_cm, frame_cos, -frame_sin)
        for group in range(view.shape[1] // (_GROUP * PIXEL_WIDTH)):
            # Skip each block that has the whole obstacle outside one of its fences.
            x, y = load(view[_FENCE_X], group), load(view[_FENCE_Y], group)
            inside_cm = x * ahead_cm + y * left_cm + length_cm * larger(x * frame_cos + y * frame_sin, 0.0)
            blocks = lane_bits(inside_cm > -radius_cm - _COVERS_CM)
            blocks &= blocks >> _GROUP & blocks >> 2 * _GROUP & 0xF
            while blocks:
                block, blocks = group * _GROUP + trailing_zeros(blocks), blocks & (blocks - 1)
                cos, sin = turned_back(load(view[_COS], block), load(view[_SIN], block), frame_cos, frame_sin)
                hit_cm = ray_cm(length_cm, radius_cm, along_cm, beside_cm, cos, sin, NO_HIT_CM)
                _keep_nearer(view, block, hit_cm, obstacle)

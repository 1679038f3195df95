"""Find what each column of a camera shows, with sixteen neighbouring columns in the lanes."""

import numpy as np

from evotick_runtime.arrays import Floats, Singles
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import (
    PIXEL_WIDTH,
    lane_bits,
    load,
    maximum,
    pixel_rows,
    store,
    trailing_zeros,
    where,
)
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, RED, SIN, in_frame_of, ray_cm, rotate_inverse

# The rows of a view. Red, green, blue and height are in the order of the obstacle table. The fences hold, for
# each four blocks of columns, the inward normals of their left edges, their right edges and their backs.
_COS, _SIN, _FENCE_X, _FENCE_Y, HIT_CM, COLOUR = range(6)
TOP_CM, _VIEW_ROWS = COLOUR + 3, COLOUR + 4
NOTHING_CM = NO_HIT_CM / 2
_GROUP, _OBSTACLES_A_WORD = 4, 15
_COVERS_CM = 2e-3

_Pose = tuple[float, float, float, float]


def new_view(columns: int, field_rad: float) -> Singles:
    """Columns run from left to right, and come in multiples of 64."""
    angles_rad = (0.5 - (np.arange(columns) + 0.5) / columns) * field_rad
    view, blocks = pixel_rows(_VIEW_ROWS, columns), angles_rad.reshape(-1, _GROUP, PIXEL_WIDTH)
    view[_COS], view[_SIN] = np.cos(angles_rad), np.sin(angles_rad)
    backs_rad = blocks.mean(axis=2)
    fences_rad = np.hstack([blocks[..., 0] - np.pi / 2, blocks[..., -1] + np.pi / 2, backs_rad, backs_rad]).ravel()
    view[_FENCE_X, : len(fences_rad)], view[_FENCE_Y, : len(fences_rad)] = (np.cos(fences_rad), np.sin(fences_rad))
    return view


@inlined
def _frame(obstacle: Floats, pose: _Pose) -> _Pose:
    """A pose as the obstacle has it: along, beside, and the cosine and sine that turn rays into its frame."""
    return in_frame_of(obstacle, pose[0], pose[1]) + rotate_inverse(obstacle[COS], obstacle[SIN], pose[2], pose[3])


@inlined
def _blocks_showing(obstacle: Floats, pose: _Pose, view: Singles, group: int) -> int:
    """A bit for each block of a group, which is clear if the whole obstacle is outside one of its fences."""
    along_cm, beside_cm, cos, sin = _frame(obstacle, pose)
    ahead_cm, left_cm = rotate_inverse(-along_cm, -beside_cm, cos, -sin)
    x, y = load(view[_FENCE_X], group), load(view[_FENCE_Y], group)
    inside_cm = x * ahead_cm + y * left_cm + obstacle[LENGTH] * maximum(x * cos + y * sin, 0.0)
    fences: int = lane_bits(inside_cm > -obstacle[RADIUS] - _COVERS_CM)
    return fences & fences >> _GROUP & fences >> 2 * _GROUP & 0xF


@inlined
def _keep_nearer(obstacle: Floats, pose: _Pose, view: Singles, block: int) -> None:
    along_cm, beside_cm, frame_cos, frame_sin = _frame(obstacle, pose)
    cos, sin = rotate_inverse(load(view[_COS], block), load(view[_SIN], block), frame_cos, frame_sin)
    hit_cm = ray_cm(obstacle[LENGTH], obstacle[RADIUS], along_cm, beside_cm, cos, sin, NO_HIT_CM)
    nearer = hit_cm < load(view[HIT_CM], block) + _COVERS_CM
    store(view[HIT_CM], block, where(nearer, hit_cm, load(view[HIT_CM], block)))
    for part in range(_VIEW_ROWS - COLOUR):
        store(view[COLOUR + part], block, where(nearer, obstacle[RED + part], load(view[COLOUR + part], block)))


@kernel
def look(obstacles: Floats, x_cm: float, y_cm: float, ahead_x: float, ahead_y: float, view: Singles) -> None:
    """Write each column's distance, colour and height. Of two obstacles in one place, the later is seen."""
    pose = x_cm, y_cm, ahead_x, ahead_y
    for block in range(view.shape[1] // PIXEL_WIDTH):
        store(view[HIT_CM], block, NOTHING_CM)
    for group in range(view.shape[1] // (_GROUP * PIXEL_WIDTH)):
        # Several obstacles' bits share a word, so that the processor mispredicts one loop and not one for each.
        for first in range(0, len(obstacles), _OBSTACLES_A_WORD):
            word = 0
            for index in range(min(len(obstacles) - first, _OBSTACLES_A_WORD)):
                word |= _blocks_showing(obstacles[first + index], pose, view, group) << _GROUP * index
            while word:
                bit, word = trailing_zeros(word), word & (word - 1)
                _keep_nearer(obstacles[first + bit // _GROUP], pose, view, group * _GROUP + bit % _GROUP)

"""Find what each column of a camera shows, with eight neighbouring columns in the lanes."""

import math

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.kernels import kernel
from evotick_runtime.lanes import WIDTH, lane_rows, load, store, where
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, SIN, in_frame_of, ray_cm, turned_back

# The tables of a view. `_AXIS` holds each block's middle direction, and the cosine and sine of half its spread.
_COS, _SIN, _AXIS, HIT_CM, OBSTACLE, _TABLES = range(6)
_COVERS_CM = 1e-6


def new_view(columns: int, field_rad: float) -> Floats:
    """Columns run from left to right."""
    angles_rad = ((0.5 - (np.arange(columns) + 0.5) / columns) * field_rad).reshape(-1, WIDTH)
    view = lane_rows(_TABLES, len(angles_rad))
    view[_COS], view[_SIN] = np.cos(angles_rad), np.sin(angles_rad)
    middle_rad, half_rad = angles_rad.mean(axis=1), np.ptp(angles_rad, axis=1) / 2 + 1e-6
    view[_AXIS, :, :4] = np.transpose([np.cos(middle_rad), np.sin(middle_rad), np.cos(half_rad), np.sin(half_rad)])
    return view


@kernel
def look(obstacles: Floats, x_cm: float, y_cm: float, ahead_x: float, ahead_y: float, view: Floats) -> None:
    """Write each column's distance and obstacle, or -1 for none. Of two in one place, the later is seen."""
    hits_cm, seen, axes = view[HIT_CM], view[OBSTACLE], view[_AXIS]
    for block in range(len(axes)):
        store(hits_cm, block, NO_HIT_CM / 2)
        store(seen, block, -1.0)
    for index in range(len(obstacles)):
        obstacle = obstacles[index]
        length_cm, radius_cm = obstacle[LENGTH], obstacle[RADIUS]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        frame_cos, frame_sin = turned_back(obstacle[COS], obstacle[SIN], ahead_x, ahead_y)
        # Skip the blocks that point wide of a circle round the obstacle.
        ahead_cm, left_cm = turned_back(length_cm / 2 - along_cm, -beside_cm, frame_cos, -frame_sin)
        circle_cm = length_cm / 2 + radius_cm
        tangent_cm2 = ahead_cm * ahead_cm + left_cm * left_cm - circle_cm * circle_cm
        least_cm = axes[0, 2] * math.sqrt(tangent_cm2) - axes[0, 3] * circle_cm if tangent_cm2 > 0.0 else -NO_HIT_CM
        for block in range(len(axes)):
            if ahead_cm * axes[block, 0] + left_cm * axes[block, 1] >= least_cm:
                cos, sin = turned_back(load(view[_COS], block), load(view[_SIN], block), frame_cos, frame_sin)
                hit_cm = ray_cm(length_cm, radius_cm, along_cm, beside_cm, cos, sin, NO_HIT_CM)
                nearer = hit_cm < load(hits_cm, block) + _COVERS_CM
                store(hits_cm, block, where(nearer, hit_cm, load(hits_cm, block)))
                store(seen, block, where(nearer, index, load(seen, block)))

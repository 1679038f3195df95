"""Distances and rays among capsules."""

import math

from evotick_runtime.arrays import Floats
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, maximum, minimum, sqrt, where

# Columns of the obstacle table. An obstacle's own frame has its segment on the x axis, from 0.
X, Y, COS, SIN, LENGTH, RADIUS, REFLECTANCE, RED, GREEN, BLUE, HEIGHT = range(11)

NO_HIT_CM = 1e9


@inlined
def rotate_inverse(x: Lanes, y: Lanes, cos: float, sin: float) -> tuple[Lanes, Lanes]:
    """A vector as seen from a frame that is turned by this angle."""
    return x * cos + y * sin, y * cos - x * sin


@inlined
def in_frame_of(obstacle: Floats, x_cm: float, y_cm: float) -> tuple[float, float]:
    return rotate_inverse(x_cm - obstacle[X], y_cm - obstacle[Y], obstacle[COS], obstacle[SIN])


@inlined
def gap_cm(obstacle: Floats, along_cm: float, beside_cm: float) -> float:
    """The distance to an obstacle's surface from a point in its frame; negative inside."""
    beyond_cm = max(-along_cm, along_cm - obstacle[LENGTH], 0.0)
    return math.sqrt(beyond_cm * beyond_cm + beside_cm * beside_cm) - float(obstacle[RADIUS])


@inlined
def ray_cm(
    length_cm: float, radius_cm: float, along_cm: float, beside_cm: float, cos: Lanes, sin: Lanes, reach_cm: float
) -> Lanes:
    """How far rays run, in a capsule's frame, before they enter it.

    A ray that starts on the surface, or by rounding just inside, hits at 0 if it points inwards.
    Hits past `reach_cm` may be missed.
    """
    closing = sin * (-1.0 if beside_cm > 0.0 else 1.0)
    side_cm = max(abs(beside_cm) - radius_cm, 0.0) / closing
    hit_along_cm = along_cm + side_cm * cos
    # One comparison is quicker than three joined. A parallel ray's hit is infinite or NaN, and fails it.
    on_side = minimum(closing, minimum(hit_along_cm, length_cm - hit_along_cm)) >= 0.0
    nearest_cm = where(on_side, side_cm, NO_HIT_CM)
    if radius_cm > 0.0:
        for end in range(2 if length_cm > 0.0 else 1):
            to_end_cm = end * length_cm - along_cm
            end_cm2 = to_end_cm * to_end_cm + beside_cm * beside_cm
            if end_cm2 < (reach_cm + radius_cm) ** 2:
                ahead_cm = to_end_cm * cos - beside_cm * sin
                half_chord_cm2 = ahead_cm * ahead_cm - (end_cm2 - radius_cm * radius_cm)
                on_end = minimum(ahead_cm, half_chord_cm2) > 0.0
                end_cm = maximum(ahead_cm - sqrt(maximum(half_chord_cm2, 0.0)), 0.0)
                nearest_cm = where(on_end, minimum(end_cm, nearest_cm), nearest_cm)
    return nearest_cm

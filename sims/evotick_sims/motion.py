"""Drive round robots along arcs until they touch something."""

import math
from typing import Any

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import broadcast, first_lane
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, SIN, gap_cm, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.motors import drive_of, turn_wheels
from evotick_sims.scene import (
    AHEAD_X,
    AHEAD_Y,
    FREE_CM,
    HEADING_RAD,
    LEFT_WHEEL,
    RIGHT_WHEEL,
    TOUCHING,
    X_CM,
    Y_CM,
)
from evotick_sims.world import World, clearance_cm, obstacles_near, world_of

MAX_CHORD_CM = 2.0
"""A longer arc is followed in pieces, each swept exactly."""


_OUTWARDS = 1e-6
"""A slide leans this far from the surface, or rounding could make it count as going in."""


@inlined
def _sweep_cm(world: World, radius_cm: float, x_cm: float, y_cm: float, cos: float, sin: float) -> float:
    """How far a disc can slide in a direction, up to a chord."""
    free_cm = MAX_CHORD_CM
    for entry in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[entry]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        ahead, across = rotate_inverse(broadcast(cos), broadcast(sin), obstacle[COS], obstacle[SIN])
        grown_cm = obstacle[RADIUS] + radius_cm
        hit_cm = ray_cm(obstacle[LENGTH], grown_cm, along_cm, beside_cm, ahead, across, MAX_CHORD_CM)
        free_cm = min(free_cm, first_lane(hit_cm))
    return free_cm


@inlined
def _away_from_nearest(world: World, x_cm: float, y_cm: float) -> tuple[float, float]:
    """A unit vector, from the nearest obstacle to a point outside it."""
    nearest_cm, away_x, away_y = NO_HIT_CM, 0.0, 0.0
    for entry in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[entry]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        own_cm = gap_cm(obstacle, along_cm, beside_cm)
        if own_cm < nearest_cm:
            beyond_cm = along_cm - min(max(along_cm, 0.0), obstacle[LENGTH])
            away_x, away_y = rotate_inverse(beyond_cm, beside_cm, obstacle[COS], -obstacle[SIN])
            nearest_cm = own_cm
    length_cm = math.hypot(away_x, away_y)
    return away_x / length_cm, away_y / length_cm


@inlined
def _slide(world: World, radius_cm: float, state: Floats, blocked_x_cm: float, blocked_y_cm: float) -> None:
    """Make the part of a blocked move that is along the obstacle."""
    x_cm, y_cm = state[X_CM], state[Y_CM]
    away_x, away_y = _away_from_nearest(world, x_cm, y_cm)
    along_cm = blocked_y_cm * away_x - blocked_x_cm * away_y
    sign = math.copysign(1.0, along_cm)
    cos, sin = _OUTWARDS * away_x - sign * away_y, _OUTWARDS * away_y + sign * away_x
    moved_cm = min(abs(along_cm), _sweep_cm(world, radius_cm, x_cm, y_cm, cos, sin))
    state[X_CM], state[Y_CM], state[FREE_CM] = x_cm + moved_cm * cos, y_cm + moved_cm * sin, 0.0


@inlined
def _advance(world: World, radius_cm: float, sliding: float, state: Floats, forward_cm: float) -> bool:
    """Move straight ahead or back. Return whether the robot was stopped short."""
    sign, wanted_cm = math.copysign(1.0, forward_cm), abs(forward_cm)
    x_cm, y_cm, cos, sin = state[X_CM], state[Y_CM], sign * state[AHEAD_X], sign * state[AHEAD_Y]
    moved_cm = wanted_cm
    # Look around only when the distance last known to be free is used up.
    if state[FREE_CM] <= wanted_cm:
        state[FREE_CM] = clearance_cm(world, x_cm, y_cm) - radius_cm
        if state[FREE_CM] <= wanted_cm:
            moved_cm = min(wanted_cm, _sweep_cm(world, radius_cm, x_cm, y_cm, cos, sin))
    state[X_CM], state[Y_CM] = x_cm + moved_cm * cos, y_cm + moved_cm * sin
    state[FREE_CM] -= moved_cm
    slid_cm = sliding * (wanted_cm - moved_cm)
    if slid_cm:
        _slide(world, radius_cm, state, slid_cm * cos, slid_cm * sin)
    return moved_cm < wanted_cm


@inlined
def _follow_arc(world: World, radius_cm: float, sliding: float, state: Floats, arc_cm: float, turn_rad: float) -> bool:
    """Return whether the robot was stopped. It still turns, so it can always get away."""
    pieces = int(abs(arc_cm) / MAX_CHORD_CM) + 1
    half_rad = turn_rad / (2 * pieces)
    cos, sin = math.cos(half_rad), math.sin(half_rad)
    chord_cm = arc_cm / pieces * (sin / half_rad if half_rad else 1.0)
    stopped = False
    for _ in range(pieces):
        state[AHEAD_X], state[AHEAD_Y] = rotate_inverse(state[AHEAD_X], state[AHEAD_Y], cos, -sin)
        if sliding or not stopped:
            stopped |= _advance(world, radius_cm, sliding, state, chord_cm)
        state[AHEAD_X], state[AHEAD_Y] = rotate_inverse(state[AHEAD_X], state[AHEAD_Y], cos, -sin)
    return stopped


@kernel
def move(
    world_fields: Any,
    state: Floats,
    active: Flags,
    radius_cm: float,
    contact_ends: bool,
    drives: Floats,
    noises: Floats,
    mishaps: Floats,
    commands: Floats,
) -> int:
    """Advance the active robots by a step. Return how many are still active."""
    trial, remaining = -1, 0
    for robot in range(len(active)):
        own, trial = state[:, robot], trial + 1 if trial + 1 < len(noises) else 0
        own[LEFT_WHEEL] = own[RIGHT_WHEEL] = 0.0
        if not active[robot]:
            continue
        drive = drive_of(drives, trial)
        arc_cm, turn_rad = turn_wheels(drive, own, commands[:, robot], noises[trial], mishaps[trial])
        stopped = _follow_arc(world_of(world_fields, robot), radius_cm, drive.sliding, own, arc_cm, turn_rad)
        own[HEADING_RAD] += turn_rad
        own[TOUCHING] = stopped
        active[robot] = not (stopped and contact_ends)
        remaining += active[robot]
    return remaining

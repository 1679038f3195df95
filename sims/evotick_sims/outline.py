"""Drive robots whose body is a convex polygon. Unlike a disc, it can touch something by turning."""

import math
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, SIN, X, Y, gap_cm, in_frame_of, rotate_inverse
from evotick_sims.motion import MAX_CHORD_CM
from evotick_sims.motors import drive_of, turn_wheels
from evotick_sims.robot import Robot
from evotick_sims.scene import AHEAD_X, AHEAD_Y, HEADING_RAD, LEFT_WHEEL, RIGHT_WHEEL, TOUCHING, X_CM, Y_CM
from evotick_sims.world import World, obstacles_near, world_of

_AHEAD_CM, _LEFT_CM, _NORMAL_AHEAD, _NORMAL_LEFT = range(4)
_PUSHES, _SKIN_CM = 6, 1e-6
_Separation = tuple[float, float, float]
"""A gap, which is negative for an overlap, and the direction from the body to the obstacle."""


def shape_of(robot: Robot) -> tuple[Floats, float, float]:
    """A row for each corner, with the outward normal of the edge that follows; the radius; and the longest move."""
    corners = np.array([complex(*corner) for corner in robot.outline_cm])
    edges = np.roll(corners, -1) - corners
    normals = -1j * edges / np.abs(edges)
    # In one piece of a move, a thin wall must not get so deep that the shortest way out is on the far side.
    thinnest_cm = float(np.ptp((corners[:, None] / normals).real, axis=0).min())
    table = np.column_stack([corners.real, corners.imag, normals.real, normals.imag])
    return table, float(robot.radius_cm), min(MAX_CHORD_CM / 2, thinnest_cm / 4)


@inlined
def _along(corners: Floats, start: Any, end: Any, ahead: float, left: float) -> _Separation:
    """How far apart the body and a segment are, measured along a unit vector."""
    front_cm = -NO_HIT_CM
    for corner in range(len(corners)):
        front_cm = max(front_cm, corners[corner, _AHEAD_CM] * ahead + corners[corner, _LEFT_CM] * left)
    return min(start[0] * ahead + start[1] * left, end[0] * ahead + end[1] * left) - front_cm, ahead, left


@kernel
def _separation(corners: Floats, start: Any, end: Any, ahead: float, left: float) -> _Separation:
    """Of a segment, in the body's frame. It is the widest along any edge's normal or from a corner to an end."""
    best = _along(corners, start, end, -left, ahead)
    other = _along(corners, start, end, left, -ahead)
    best = other if other[0] > best[0] else best
    for corner in range(len(corners)):
        other = _along(corners, start, end, corners[corner, _NORMAL_AHEAD], corners[corner, _NORMAL_LEFT])
        best = other if other[0] > best[0] else best
        for tip in (start, end):
            ahead_cm, left_cm = tip[0] - corners[corner, _AHEAD_CM], tip[1] - corners[corner, _LEFT_CM]
            length_cm = math.sqrt(ahead_cm * ahead_cm + left_cm * left_cm)
            if length_cm > max(best[0], 0.0):
                other = _along(corners, start, end, ahead_cm / length_cm, left_cm / length_cm)
                best = other if other[0] > best[0] else best
    return best


@kernel
def _deepest(world: World, corners: Floats, radius_cm: float, x_cm: float, y_cm: float, heading_rad: float) -> Any:
    """The worst overlap's depth, or 0, and the direction out of it."""
    depth_cm, out_x, out_y, cos, sin = 0.0, 0.0, 0.0, math.cos(heading_rad), math.sin(heading_rad)
    for place in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[place]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        if gap_cm(obstacle, along_cm, beside_cm) >= radius_cm:
            continue
        start = rotate_inverse(obstacle[X] - x_cm, obstacle[Y] - y_cm, cos, sin)
        ahead, left = rotate_inverse(obstacle[COS], obstacle[SIN], cos, sin)
        end = start[0] + obstacle[LENGTH] * ahead, start[1] + obstacle[LENGTH] * left
        apart_cm, to_ahead, to_left = _separation(corners, start, end, ahead, left)
        if obstacle[RADIUS] - apart_cm > depth_cm:
            depth_cm = obstacle[RADIUS] - apart_cm
            out_x, out_y = rotate_inverse(-to_ahead, -to_left, cos, -sin)
    return depth_cm, out_x, out_y


@inlined
def _take_piece(world: World, shape: Any, sliding: float, state: Floats, chord_cm: float, turn_rad: float) -> bool:
    """An obstacle pushes the body back out, and a body that is wedged stays as it was. Return whether it touched."""
    corners, radius_cm, _ = shape
    heading_rad, touched = state[HEADING_RAD] + turn_rad, False
    east_cm, north_cm = chord_cm * math.cos(heading_rad - turn_rad / 2), chord_cm * math.sin(heading_rad - turn_rad / 2)
    x_cm, y_cm = state[X_CM] + east_cm, state[Y_CM] + north_cm
    for _ in range(_PUSHES):
        depth_cm, out_x, out_y = _deepest(world, corners, radius_cm, x_cm, y_cm, heading_rad)
        if not depth_cm:
            state[X_CM], state[Y_CM], state[HEADING_RAD] = x_cm, y_cm, heading_rad
            break
        if not touched:  # Friction takes away some of its motion along the obstacle.
            held_cm = (1.0 - sliding) * (north_cm * out_x - east_cm * out_y)
            x_cm, y_cm, touched = x_cm + held_cm * out_y, y_cm - held_cm * out_x, True
        x_cm, y_cm = x_cm + (depth_cm + _SKIN_CM) * out_x, y_cm + (depth_cm + _SKIN_CM) * out_y
    return touched


@kernel
def move(
    world_fields: Any,
    state: Floats,
    active: Flags,
    shape: Any,
    contact_ends: bool,
    drives: Floats,
    noises: Floats,
    mishaps: Floats,
    commands: Floats,
) -> int:
    """As `motion.move` does."""
    remaining = 0
    for robot in range(len(active)):
        own, trial = state[:, robot], robot % len(noises)
        own[LEFT_WHEEL] = own[RIGHT_WHEEL] = 0.0
        if not active[robot]:
            continue
        drive, world, touched = drive_of(drives, trial), world_of(world_fields, robot), False
        arc_cm, turn_rad = turn_wheels(drive, own, commands[:, robot], noises[trial], mishaps[trial])
        pieces = int((abs(arc_cm) + shape[1] * abs(turn_rad)) / shape[2]) + 1
        chord_cm = arc_cm / pieces * np.sinc(turn_rad / pieces / math.tau)
        for _ in range(pieces):
            touched |= _take_piece(world, shape, drive.sliding, own, chord_cm, turn_rad / pieces)
        own[AHEAD_X], own[AHEAD_Y], own[TOUCHING] = math.cos(own[HEADING_RAD]), math.sin(own[HEADING_RAD]), touched
        active[robot] = not (touched and contact_ends)
        remaining += active[robot]
    return remaining

"""Drive robots along arcs until they touch something."""

import math
from typing import Any, NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import broadcast, first_lane
from evotick_sims.geometry import COS, LENGTH, RADIUS, SIN, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.robot import Robot
from evotick_sims.scene import (
    AHEAD_X,
    AHEAD_Y,
    FREE_CM,
    HEADING_RAD,
    LEFT_WHEEL,
    RIGHT_WHEEL,
    STEPS,
    TOUCHING,
    X_CM,
    Y_CM,
)
from evotick_sims.world import World, clearance_cm, obstacles_near, world_of

MAX_CHORD_CM = 2.0
"""A longer arc is followed in pieces, each swept exactly."""


class Drive(NamedTuple):
    radius_cm: float
    wheel_base_cm: float
    top_step_cm: float
    steps: float
    deadband: float
    left_gain: float
    right_gain: float
    contact_ends: float


def drive_of(robot: Robot, step_s: float, contact_ends: bool) -> Drive:
    sizes = (robot.radius_cm, robot.wheel_base_cm, robot.top_speed_cm_s * step_s)
    return Drive._make(map(float, (*sizes, robot.drive_steps, robot.deadband, *robot.wheel_gains, contact_ends)))


@inlined
def _wheel(drive: Drive, command: float, noise: float) -> float:
    share = 0.0 if math.isnan(command) else min(max(command, -1.0), 1.0)
    if drive.steps:
        value = np.rint(share * drive.steps)
        share = value / drive.steps if abs(value) > drive.deadband else 0.0
    return share * (1.0 + noise)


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
def _slide(world: World, radius_cm: float, state: Floats, forward_cm: float) -> bool:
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
    return moved_cm < wanted_cm


@inlined
def _follow_arc(world: World, radius_cm: float, state: Floats, arc_cm: float, turn_rad: float) -> bool:
    """Return whether the robot was stopped. It still turns, so it can always get away."""
    pieces = int(abs(arc_cm) / MAX_CHORD_CM) + 1
    half_rad = turn_rad / (2 * pieces)
    cos, sin = math.cos(half_rad), math.sin(half_rad)
    chord_cm = arc_cm / pieces * (sin / half_rad if half_rad else 1.0)
    stopped = False
    for _ in range(pieces):
        state[AHEAD_X], state[AHEAD_Y] = rotate_inverse(state[AHEAD_X], state[AHEAD_Y], cos, -sin)
        stopped = stopped or _slide(world, radius_cm, state, chord_cm)
        state[AHEAD_X], state[AHEAD_Y] = rotate_inverse(state[AHEAD_X], state[AHEAD_Y], cos, -sin)
    return stopped


@kernel
def move(world_fields: Any, state: Floats, active: Flags, drive_fields: Any, noise: Floats, commands: Floats) -> int:
    """Advance the active robots by a step. Return how many are still active."""
    drive = Drive(*drive_fields)
    trial, remaining = -1, 0
    for robot in range(len(active)):
        own, trial = state[:, robot], trial + 1 if trial + 1 < len(noise) else 0
        own[LEFT_WHEEL] = own[RIGHT_WHEEL] = 0.0
        if not active[robot]:
            continue
        left = own[LEFT_WHEEL] = drive.left_gain * _wheel(drive, commands[0, robot], noise[trial, 0])
        right = own[RIGHT_WHEEL] = drive.right_gain * _wheel(drive, commands[1, robot], noise[trial, 1])
        turn_rad = (right - left) * drive.top_step_cm / drive.wheel_base_cm
        world = world_of(world_fields, robot)
        own[STEPS] += 1.0
        stopped = _follow_arc(world, drive.radius_cm, own, (left + right) / 2 * drive.top_step_cm, turn_rad)
        own[HEADING_RAD] += turn_rad
        own[TOUCHING] = stopped
        active[robot] = not (stopped and drive.contact_ends)
        remaining += active[robot]
    return remaining

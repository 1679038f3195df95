"""From a command to how fast each wheel turns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_sims.robot import Robot
from evotick_sims.scene import DRIVES, LEFT_WHEEL, RIGHT_WHEEL, SPEEDS, STEPS

LOSS_CHANCE, MISHAPS = 2, 3
"""A step's uniform numbers: each wheel's slip, and then whether the command is lost."""


class Drive(NamedTuple):
    """One robot's drive, for steps of a certain length."""

    top_step_cm: float
    wheel_base_cm: float
    steps: float
    deadband: float
    left_gain: float
    right_gain: float
    packet_loss: float
    lag_at_end: float
    lag_on_average: float
    """What remains of the gap between a wheel's speed and its target: at the end of a step, and over the step."""
    slip: float
    sliding: float


def drive_table(robots: Sequence[Robot], step_s: float) -> Floats:
    """A row for each robot."""
    return np.array([_drive_for(robot, step_s) for robot in robots], np.float64)


def _drive_for(robot: Robot, step_s: float) -> Drive:
    settled = -math.expm1(-step_s / robot.motor_lag_s) if robot.motor_lag_s else 1.0
    return Drive(
        robot.top_speed_cm_s * step_s,
        robot.wheel_base_cm,
        robot.drive_steps,
        robot.deadband,
        *robot.wheel_gains,
        robot.packet_loss,
        1 - settled,
        settled * robot.motor_lag_s / step_s,
        robot.wheel_slip,
        robot.wall_sliding,
    )


@inlined
def drive_of(table: Floats, trial: int) -> Drive:
    r = table[trial]
    return Drive(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9], r[10])


@inlined
def target_speed(drive: Drive, state: Floats, wheel: int, command: float, noise: Floats, mishaps: Floats) -> float:
    """The speed that a motor heads for on this step, as a share of the top speed."""
    if mishaps[LOSS_CHANCE] >= drive.packet_loss:
        share = 0.0 if math.isnan(command) else min(max(command, -1.0), 1.0)
        if drive.steps:
            value = np.rint(share * drive.steps)
            share = value / drive.steps if abs(value) > drive.deadband else 0.0
        state[DRIVES + wheel] = share
    return float((drive.right_gain if wheel else drive.left_gain) * (state[DRIVES + wheel] * (1.0 + noise[wheel])))


@inlined
def lagged_speed(drive: Drive, state: Floats, wheel: int, target: float) -> float:
    """A first-order lag, solved exactly. Return the mean speed over the step."""
    gap = float(state[SPEEDS + wheel] - target)
    state[SPEEDS + wheel] = target + drive.lag_at_end * gap
    return target + drive.lag_on_average * gap


@inlined
def turn_wheels(drive: Drive, state: Floats, commands: Floats, noise: Floats, mishaps: Floats) -> tuple[float, float]:
    """Take a step. Return the length of the arc that the robot would follow, and how far it would turn."""
    for wheel in range(2):
        target = target_speed(drive, state, wheel, commands[wheel], noise, mishaps)
        state[LEFT_WHEEL + wheel] = lagged_speed(drive, state, wheel, target)
    left = state[LEFT_WHEEL] * (1.0 - 2.0 * drive.slip * mishaps[0])
    right = state[RIGHT_WHEEL] * (1.0 - 2.0 * drive.slip * mishaps[1])
    state[STEPS] += 1.0
    return (left + right) / 2 * drive.top_step_cm, (right - left) * drive.top_step_cm / drive.wheel_base_cm


@kernel
def first_targets(
    table: Floats, state: Floats, commands: Floats, noise: Floats, mishaps: Floats
) -> tuple[float, float]:
    """The first robot's two target speeds, for physics that has motors of its own."""
    drive, own = drive_of(table, 0), state[:, 0]
    return (
        target_speed(drive, own, 0, commands[0, 0], noise[0], mishaps[0]),
        target_speed(drive, own, 1, commands[1, 0], noise[0], mishaps[0]),
    )

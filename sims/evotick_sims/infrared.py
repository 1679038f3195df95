"""Infrared proximity: each sensor is the mean of a fan of rays, cast with one sensor in each lane."""

from typing import Any, NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.kernels import inlined, kernel
from evotick_runtime.lanes import Lanes, lane_rows, larger, load, rounded, smaller, spread, store, where
from evotick_sims.geometry import (
    COS,
    LENGTH,
    RADIUS,
    REFLECTANCE,
    SIN,
    gap_cm,
    in_frame_of,
    ray_cm,
    turned_back,
)
from evotick_sims.motion import AHEAD_X, AHEAD_Y, X_CM, Y_CM
from evotick_sims.robot import Robot
from evotick_sims.world import World, obstacles_near

_COS, _SIN, _HIT_CM, _READING = range(4)


class Infrared(NamedTuple):
    rays: Floats
    """A row for each ray of the fan: its direction from the heading, and room for its hit and its reading."""
    reach_cm: float
    """From the robot's centre, where rays start so that none can start beyond a wall."""
    fade_per_cm: float
    noise: float
    steps: float


def infrared_of(robot: Robot) -> Infrared:
    fan_rad = (np.arange(robot.ir_rays) - (robot.ir_rays - 1) / 2) * robot.ir_ray_spacing_rad
    angles_rad = np.radians(robot.ir_angles_deg) + fan_rad[:, None]
    rays = lane_rows(4, robot.ir_rays)
    rays[[_COS, _SIN], :, : len(robot.ir_angles_deg)] = np.cos(angles_rad), np.sin(angles_rad)
    reach_cm, fade_per_cm = robot.radius_cm + robot.ir_range_cm, 1 / (robot.ir_range_cm - robot.ir_full_cm)
    return Infrared(rays, float(reach_cm), fade_per_cm, float(robot.ir_noise), float(robot.ir_steps))


@inlined
def _cast(world: World, sensors: Infrared, state: Floats) -> Lanes:
    """Return each sensor's noise-free reading."""
    rays, reach_cm, x_cm, y_cm = sensors.rays, sensors.reach_cm, state[X_CM], state[Y_CM]
    total, is_first = spread(0.0), True
    for place in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[place]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        if gap_cm(obstacle, along_cm, beside_cm) >= reach_cm:
            continue
        frame_cos, frame_sin = turned_back(obstacle[COS], obstacle[SIN], state[AHEAD_X], state[AHEAD_Y])
        length_cm, radius_cm, reflectance = obstacle[LENGTH], obstacle[RADIUS], obstacle[REFLECTANCE]
        total = spread(0.0)
        for ray in range(rays.shape[1]):
            cos, sin = turned_back(load(rays[_COS], ray), load(rays[_SIN], ray), frame_cos, frame_sin)
            hit_cm = ray_cm(length_cm, radius_cm, along_cm, beside_cm, cos, sin, reach_cm)
            reading = smaller((reach_cm - hit_cm) * sensors.fade_per_cm, 1.0) * reflectance
            nearest_cm = spread(reach_cm) if is_first else load(rays[_HIT_CM], ray)
            reading = where(
                hit_cm < nearest_cm, reading, spread(0.0) if is_first else load(rays[_READING], ray)
            )
            store(rays[_HIT_CM], ray, smaller(hit_cm, nearest_cm))
            store(rays[_READING], ray, reading)
            total += reading
        is_first = False
    return total * (1.0 / rays.shape[1])


@kernel
def read(
    world_fields: Any, sensor_fields: Any, state: Floats, active: Flags, noise: Floats, readings: Floats
) -> None:
    """Write the active robots' readings, and zeros for the rest."""
    world, sensors = World(*world_fields), Infrared(*sensor_fields)
    scratch, trial = sensors.rays[_READING], 0
    for robot in range(len(active)):
        values = spread(0.0)
        if active[robot]:
            values = _cast(world, sensors, state[:, robot]) + sensors.noise * load(noise, trial)
            values = smaller(larger(values, 0.0), 1.0)
        store(scratch, 0, rounded(values * sensors.steps) / sensors.steps if sensors.steps else values)
        for sensor in range(len(readings)):
            readings[sensor, robot] = scratch[0, sensor]
        trial = trial + 1 if trial + 1 < len(noise) else 0

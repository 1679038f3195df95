"""Infrared proximity, with one sensor in each lane: the mean of a fan of rays, or a table of real readings."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import (
    WIDTH,
    Lanes,
    blocks_for,
    broadcast,
    lane_rows,
    load,
    maximum,
    minimum,
    rounded,
    store,
    where,
)
from evotick_runtime.wheeled import IR_NAMES, direction_of
from evotick_sims.geometry import COS, LENGTH, RADIUS, REFLECTANCE, SIN, gap_cm, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.robot import Robot
from evotick_sims.scene import AHEAD_X, AHEAD_Y, X_CM, Y_CM, Scene
from evotick_sims.sensors.base import Reader, Sensor
from evotick_sims.sensors.ir_table import IrTable
from evotick_sims.trials import Noise, Use
from evotick_sims.world import World, obstacles_near, world_of

_COS, _SIN, _HIT_CM, _REFLECTANCE = range(4)
_DIRECTIONS = len(IR_NAMES)


class _Fans(NamedTuple):
    rays: Floats
    """A row for each ray of each block of sensors: its direction from the heading, and room for its hit."""
    ramps: Floats
    reach_cm: float
    """From the robot's centre, where rays start so that none can start beyond a wall."""


class Infrared(Sensor, frozen=True):
    """Every robot has it, as its `ir_` settings say."""

    robot: Robot
    drawn: Sequence[Robot]
    """Each trial's, for its gain and its noise."""

    is_abstract: ClassVar[bool] = True
    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)

    @property
    def channels(self) -> Sequence[str]:
        return (*IR_NAMES, *self.robot.ir_names)

    def build(self, scene: Scene) -> Reader:
        robot, blocks = self.robot, blocks_for(len(self.robot.ir_angles_deg))
        if robot.ir_wall_table is None:
            sensors = tuple[Any, ...](_fans(robot, blocks))
        else:
            tables = (robot.ir_wall_table, robot.ir_cylinder_table or robot.ir_wall_table)
            sensors = tuple(_lookup(each, robot, blocks) for each in tables)
        arguments, noise = self.reporting(scene)
        arguments = (*scene.kernel_arguments(), sensors, *arguments)
        return partial(_fill, robot.ir_wall_table is None, arguments, noise)

    def reporting(self, scene: Scene) -> tuple[tuple[Any, ...], Noise]:
        """The first arguments of `report`, and its noise."""
        robot, blocks = self.robot, blocks_for(len(self.robot.ir_angles_deg))
        alive = [name not in robot.dead_sensors for name in robot.ir_names or [None] * len(robot.ir_angles_deg)]
        directions = np.where(alive, [direction_of(angle) for angle in robot.ir_angles_deg], -1)
        gains = np.array([each.ir_gain for each in self.drawn], np.float64)
        noise = Noise(scene.trials, Use.INFRARED, blocks * WIDTH, [each.ir_noise for each in self.drawn])
        return (lane_rows(len(scene.active), blocks), directions, float(robot.ir_steps), gains), noise


def _fill(casts_rays: bool, arguments: Any, noise: Noise, readings: Floats) -> None:
    (_cast_all if casts_rays else _look_up_all)(*arguments, next(noise), readings)  # type: ignore[call-arg]


def _fans(robot: Robot, blocks: int) -> _Fans:
    facing_rad = np.radians(np.resize(robot.ir_angles_deg, (blocks, 1, WIDTH)))
    angles_rad = (facing_rad + np.array(robot.ir_fan_rad)[:, None]).reshape(-1, WIDTH)
    rays = lane_rows(4, len(angles_rad))
    rays[_COS], rays[_SIN] = np.cos(angles_rad), np.sin(angles_rad)
    return _Fans(rays, ramps_of(robot, robot.radius_cm), float(robot.radius_cm + robot.ir_range_cm))


def ramps_of(robot: Robot, start_cm: float) -> Floats:
    """The response as a sum of ramps: the distance at which each begins, its slope, and its height for one ray."""
    gaps_cm, levels = np.array(robot.ir_curve, np.float64).T
    return np.column_stack([start_cm + gaps_cm[1:], 1 / np.diff(gaps_cm), -np.diff(levels) / robot.ir_rays])


@inlined
def response(ramps: Floats, hit_cm: Lanes) -> Lanes:
    level = broadcast(0.0)
    for ramp in range(len(ramps)):
        level += ramps[ramp, 2] * minimum(maximum((ramps[ramp, 0] - hit_cm) * ramps[ramp, 1], 0.0), 1.0)
    return level


@inlined
def _cast(world: World, fans: _Fans, state: Floats) -> bool:
    """Find each ray's nearest hit. Return whether anything is within reach."""
    rays, reach_cm, x_cm, y_cm = fans.rays, fans.reach_cm, state[X_CM], state[Y_CM]
    is_first = True
    for place in obstacles_near(world, x_cm, y_cm):
        obstacle = world.obstacles[world.nearby[place]]
        along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
        if gap_cm(obstacle, along_cm, beside_cm) >= reach_cm:
            continue
        frame_cos, frame_sin = rotate_inverse(obstacle[COS], obstacle[SIN], state[AHEAD_X], state[AHEAD_Y])
        length_cm, radius_cm, reflectance = obstacle[LENGTH], obstacle[RADIUS], obstacle[REFLECTANCE]
        for ray in range(rays.shape[1]):
            cos, sin = rotate_inverse(load(rays[_COS], ray), load(rays[_SIN], ray), frame_cos, frame_sin)
            hit_cm = ray_cm(length_cm, radius_cm, along_cm, beside_cm, cos, sin, reach_cm)
            nearest_cm = broadcast(reach_cm) if is_first else load(rays[_HIT_CM], ray)
            store(rays[_HIT_CM], ray, minimum(hit_cm, nearest_cm))
            store(rays[_REFLECTANCE], ray, where(hit_cm < nearest_cm, reflectance, load(rays[_REFLECTANCE], ray)))
        is_first = False
    return not is_first


@kernel
def _cast_all(
    world_fields: Any,
    state: Floats,
    active: Flags,
    fan_fields: Any,
    levels: Floats,
    directions: Indices,
    steps: float,
    gains: Floats,
    noises: Floats,
    readings: Floats,
) -> None:
    fans = _Fans(*fan_fields)
    rays, ramps, rays_each = fans.rays, fans.ramps, fans.rays.shape[1] // levels.shape[1]
    for robot in range(len(active)):
        sees = active[robot] and _cast(world_of(world_fields, robot), fans, state[:, robot])
        for block in range(levels.shape[1]):
            total = broadcast(0.0)
            for ray in range(block * rays_each, (block + sees) * rays_each):
                total += response(ramps, load(rays[_HIT_CM], ray)) * load(rays[_REFLECTANCE], ray)
            store(levels[robot], block, total)
    report(levels, directions, steps, gains, noises, readings)


def _lookup(table: IrTable, robot: Robot, blocks: int) -> tuple[Floats, float, float]:
    values = lane_rows(table.gaps, table.bearings, blocks)
    values.reshape(table.gaps, table.bearings, -1)[..., : table.sensors] = table.values()
    return values, float(robot.radius_cm + table.first_gap_cm), float(table.gap_step_cm)


@inlined
def _add_obstacle(obstacle: Floats, state: Floats, tables: Any, levels: Floats) -> None:
    values, first_cm, step_cm = tables[0] if obstacle[LENGTH] > 0.0 else tables[1]
    along_cm, beside_cm = in_frame_of(obstacle, state[X_CM], state[Y_CM])
    place = max(gap_cm(obstacle, along_cm, beside_cm) - first_cm, 0.0) / step_cm
    if place >= len(values) - 1:
        return
    ahead, left = rotate_inverse(state[AHEAD_X], state[AHEAD_Y], obstacle[COS], obstacle[SIN])
    towards = rotate_inverse(min(max(along_cm, 0.0), obstacle[LENGTH]) - along_cm, -beside_cm, ahead, left)
    bearing = round(-math.atan2(towards[1], towards[0]) / math.tau * values.shape[1]) % values.shape[1]
    near, far = values[int(place), bearing], values[int(place) + 1, bearing]
    for block in range(len(levels)):
        level = load(near, block) + (place - int(place)) * (load(far, block) - load(near, block))
        store(levels, block, load(levels, block) + obstacle[REFLECTANCE] * level)


@kernel
def _look_up_all(
    world_fields: Any,
    state: Floats,
    active: Flags,
    tables: Any,
    levels: Floats,
    directions: Indices,
    steps: float,
    gains: Floats,
    noises: Floats,
    readings: Floats,
) -> None:
    """Add up what each nearby obstacle alone would give."""
    for robot in range(len(active)):
        world, own = world_of(world_fields, robot), state[:, robot]
        for block in range(levels.shape[1]):
            store(levels[robot], block, 0.0)
        for place in obstacles_near(world, own[X_CM], own[Y_CM]):
            _add_obstacle(world.obstacles[world.nearby[place]], own, tables, levels[robot])
    report(levels, directions, steps, gains, noises, readings)


@kernel
def report(levels: Floats, directions: Indices, steps: float, gains: Floats, noises: Floats, readings: Floats) -> None:
    """Add noise and round. Each common channel is the highest of its sensors, as in the drivers."""
    trial = 0
    for robot in range(len(levels)):
        own = levels[robot]
        for block in range(len(own)):
            noisy = gains[trial] * load(own, block) + load(noises, trial * len(own) + block)
            noisy = minimum(maximum(noisy, 0.0), 1.0)
            store(own, block, rounded(noisy * steps) / steps if steps else noisy)
        trial = trial + 1 if trial + 1 < len(noises) else 0
    for direction in range(_DIRECTIONS):
        for robot in range(len(levels)):
            readings[direction, robot] = 0.0
    for sensor in range(len(directions)):
        if directions[sensor] >= 0:
            column, pooled = levels[:, sensor // WIDTH, sensor % WIDTH], readings[directions[sensor]]
            for robot in range(len(levels)):
                pooled[robot] = max(pooled[robot], column[robot])
            if len(readings) > _DIRECTIONS:
                for robot in range(len(levels)):
                    readings[_DIRECTIONS + sensor, robot] = column[robot]

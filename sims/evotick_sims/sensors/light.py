"""The lamp's ambient light that each proximity sensor also measures."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import broadcast, first_lane
from evotick_runtime.wheeled import LIGHT_NAMES, direction_of
from evotick_sims.arena import BOUNDS
from evotick_sims.geometry import COS, LENGTH, RADIUS, SIN, gap_cm, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.robot import Robot
from evotick_sims.scene import AHEAD_X, AHEAD_Y, STEPS, X_CM, Y_CM, Scene
from evotick_sims.sensors.base import Reader, Sensor
from evotick_sims.trials import Noise, Use
from evotick_sims.world import World, obstacles_near, world_of

_LAMP_HEIGHT = 0.75
"""In radii of its zone. With a 10 cm zone, the fall-off is that measured for a 50 W lamp."""
_SCATTER = 0.2
"""The share of the light that reaches a sensor that faces away."""
_STEPS = 500
_ON_SURFACE_CM = 1e-6


class Light(Sensor, frozen=True):
    robot: Robot

    channels = LIGHT_NAMES
    is_abstract: ClassVar[bool] = True
    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def build(self, scene: Scene) -> Reader:
        angles_deg, lamp = self.robot.ir_angles_deg, scene.arena.lamp
        arguments = (
            *scene.kernel_arguments(),
            tuple(map(float, (*lamp.centre_cm, lamp.radius_cm))) if lamp else (1.0, 1.0, 0.0),
            scene.row_of("lit") if lamp else STEPS,  # A lamp of no size is dark, whatever the row holds.
            np.column_stack([np.cos(np.radians(angles_deg)), np.sin(np.radians(angles_deg))]),
            np.array([direction_of(angle) for angle in angles_deg], np.int64),
        )
        return partial(
            self._fill_with, arguments, Noise(scene.trials, Use.LIGHT, len(angles_deg) or 1, self.robot.light_noise)
        )

    def _fill_with(self, arguments: tuple[Any, ...], noise: Noise, readings: Floats) -> None:
        _read(*arguments, next(noise), readings)  # type: ignore[call-arg]


@kernel
def set_within(state: Floats, row: int, x_cm: float, y_cm: float, radius_cm: float) -> None:
    """Set a variable to 1 for each robot that is within a disc."""
    for robot in range(state.shape[1]):
        if (state[X_CM, robot] - x_cm) ** 2 + (state[Y_CM, robot] - y_cm) ** 2 < radius_cm**2:
            state[row, robot] = 1.0


@inlined
def _is_shaded(world: World, x_cm: float, y_cm: float, lamp_x_cm: float, lamp_y_cm: float) -> bool:
    """Whether a wall or a cylinder is in the way. One that the lamp itself stands in or on casts no shadow."""
    lamp_cm = math.hypot(lamp_x_cm - x_cm, lamp_y_cm - y_cm) + 1e-12
    cos, sin = (lamp_x_cm - x_cm) / lamp_cm, (lamp_y_cm - y_cm) / lamp_cm
    stride_cm = 2 * world.reach_cm  # A cell lists whatever is within reach, either way along the ray.
    for stride in range(int(lamp_cm / stride_cm) + 1):
        along_ray_cm = min((stride + 0.5) * stride_cm, lamp_cm)
        for place in obstacles_near(world, x_cm + along_ray_cm * cos, y_cm + along_ray_cm * sin):
            obstacle = world.obstacles[world.nearby[place]]
            lamp_along_cm, lamp_beside_cm = in_frame_of(obstacle, lamp_x_cm, lamp_y_cm)
            if world.nearby[place] < BOUNDS or gap_cm(obstacle, lamp_along_cm, lamp_beside_cm) <= _ON_SURFACE_CM:
                continue
            along_cm, beside_cm = in_frame_of(obstacle, x_cm, y_cm)
            ahead, across = rotate_inverse(broadcast(cos), broadcast(sin), obstacle[COS], obstacle[SIN])
            hit_cm = ray_cm(obstacle[LENGTH], obstacle[RADIUS], along_cm, beside_cm, ahead, across, lamp_cm)
            if first_lane(hit_cm) < lamp_cm:
                return True
    return False


@kernel
def _read(
    world_fields: Any,
    state: Floats,
    active: Flags,
    lamp: tuple[float, float, float],
    lit_row: int,
    facings: Floats,
    directions: Indices,
    noises: Floats,
    readings: Floats,
) -> None:
    for robot in range(len(active)):
        own, own_noise = state[:, robot], noises[robot % len(noises)]
        ahead_cm, left_cm = rotate_inverse(lamp[0] - own[X_CM], lamp[1] - own[Y_CM], own[AHEAD_X], own[AHEAD_Y])
        floor_cm2 = ahead_cm * ahead_cm + left_cm * left_cm + 1e-12
        brightness = own[lit_row] * lamp[2] / math.sqrt(floor_cm2 + (_LAMP_HEIGHT * lamp[2]) ** 2)
        world = world_of(world_fields, robot)
        if brightness and world.solids > BOUNDS and _is_shaded(world, own[X_CM], own[Y_CM], lamp[0], lamp[1]):
            brightness = 0.0
        direct = (1 - _SCATTER) / math.sqrt(floor_cm2)
        for direction in range(len(readings)):
            readings[direction, robot] = 0.0
        for sensor in range(len(directions)):
            facing_cm = max(ahead_cm * facings[sensor, 0] + left_cm * facings[sensor, 1], 0.0)
            level = min(brightness * (_SCATTER + direct * facing_cm) + own_noise[sensor], 1.0)
            row = directions[sensor]
            readings[row, robot] = max(readings[row, robot], np.rint(level * _STEPS) / _STEPS)

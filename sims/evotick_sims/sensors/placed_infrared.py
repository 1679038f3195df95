"""Proximity sensors that are anywhere on the body, with each one's rays in the lanes."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import WIDTH, blocks_for, broadcast, lane_rows, lane_sum, load, minimum, where
from evotick_sims.geometry import COS, LENGTH, RADIUS, REFLECTANCE, SIN, gap_cm, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.scene import AHEAD_X, AHEAD_Y, X_CM, Y_CM, Scene
from evotick_sims.sensors.base import Reader
from evotick_sims.sensors.infrared import Infrared, ramps_of, report, response
from evotick_sims.trials import Noise
from evotick_sims.world import obstacles_near, world_of

_COS, _SIN, _IS_USED = range(3)


class PlacedInfrared(Infrared, frozen=True):
    is_abstract: ClassVar[bool] = True

    def build(self, scene: Scene) -> Reader:
        robot, width = self.robot, blocks_for(self.robot.ir_rays) * WIDTH
        angles_rad = np.add.outer(np.radians(robot.ir_angles_deg), np.resize(robot.ir_fan_rad, width))
        rays = lane_rows(3, len(angles_rad), width // WIDTH)
        rays.reshape(3, -1, width)[:] = np.broadcast_arrays(
            np.cos(angles_rad), np.sin(angles_rad), np.arange(width) < robot.ir_rays
        )
        places_cm = np.array(robot.ir_places_cm, np.float64)
        return partial(
            _fill, (*scene.kernel_arguments(), places_cm, rays, ramps_of(robot, 0.0)), *self.reporting(scene)
        )


def _fill(arguments: Any, reporting: Any, noise: Noise, readings: Floats) -> None:
    _cast_all(*arguments, reporting[0])  # type: ignore[call-arg]
    report(*reporting, next(noise), readings)  # type: ignore[call-arg]


@kernel
def _cast_all(
    world_fields: Any, state: Floats, active: Flags, places_cm: Floats, rays: Floats, ramps: Floats, levels: Floats
) -> None:
    reach_cm = ramps[-1, 0]
    for robot in range(len(active)):
        world, own = world_of(world_fields, robot), state[:, robot]
        for sensor in range(len(places_cm) * active[robot]):
            east_cm, north_cm = rotate_inverse(places_cm[sensor, 0], places_cm[sensor, 1], own[AHEAD_X], -own[AHEAD_Y])
            total = 0.0
            for block in range(rays.shape[2]):
                nearest_cm, reflectance = broadcast(reach_cm), broadcast(0.0)
                for place in obstacles_near(world, own[X_CM], own[Y_CM]):
                    obstacle = world.obstacles[world.nearby[place]]
                    along_cm, beside_cm = in_frame_of(obstacle, own[X_CM] + east_cm, own[Y_CM] + north_cm)
                    if gap_cm(obstacle, along_cm, beside_cm) >= reach_cm:
                        continue
                    frame_cos, frame_sin = rotate_inverse(obstacle[COS], obstacle[SIN], own[AHEAD_X], own[AHEAD_Y])
                    own_cos, own_sin = load(rays[_COS, sensor], block), load(rays[_SIN, sensor], block)
                    cos, sin = rotate_inverse(own_cos, own_sin, frame_cos, frame_sin)
                    hit_cm = ray_cm(obstacle[LENGTH], obstacle[RADIUS], along_cm, beside_cm, cos, sin, reach_cm)
                    reflectance = where(hit_cm < nearest_cm, obstacle[REFLECTANCE], reflectance)
                    nearest_cm = minimum(hit_cm, nearest_cm)
                total += lane_sum(response(ramps, nearest_cm) * reflectance * load(rays[_IS_USED, sensor], block))
            levels[robot, sensor // WIDTH, sensor % WIDTH] = total

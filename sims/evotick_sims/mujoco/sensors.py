"""Infrared from MuJoCo's ray casts."""

from typing import Any, ClassVar

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_sims.geometry import REFLECTANCE
from evotick_sims.sensors.base import Reader
from evotick_sims.sensors.infrared import Infrared, report


class RayInfrared(Infrared, frozen=True):
    """The response curve is the robot's own."""

    is_abstract: ClassVar[bool] = True

    def build(self, scene: Any) -> Reader:
        robot, ((levels, *arguments), noise) = self.robot, self.reporting(scene)
        angles_rad = np.add.outer(np.radians(robot.ir_angles_deg), robot.ir_fan_rad)
        fans = [(own, complex(*place)) for own, place in zip(angles_rad, robot.ir_places_cm, strict=False)]
        fans = fans or [(angles_rad.ravel(), 0j)]

        def read(readings: Floats) -> None:
            lengths_cm, rows = map(np.concatenate, zip(*(scene.cast_rays(*fan) for fan in fans), strict=True))
            each = np.interp(
                lengths_cm - (0.0 if robot.ir_places_cm else robot.radius_cm), *np.transpose(robot.ir_curve)
            )
            each *= scene.world.obstacles[0, rows, REFLECTANCE]
            levels.flat[: len(angles_rad)] = each.reshape(angles_rad.shape).mean(axis=1)
            report(levels, *arguments, next(noise), readings)  # type: ignore[call-arg]

        return read

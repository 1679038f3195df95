"""A camera with one row of grey pixels, such as the K213."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.kernels import kernel
from evotick_runtime.lanes import WIDTH
from evotick_runtime.wheeled import PIXEL_NAMES
from evotick_sims.geometry import BLUE, RED
from evotick_sims.motion import AHEAD_X, AHEAD_Y, X_CM, Y_CM
from evotick_sims.robot import Robot
from evotick_sims.senses.base import Scene
from evotick_sims.senses.sight import OBSTACLE, look, new_view
from evotick_sims.world import world_of


class LineCamera:
    channels: Sequence[str] = PIXEL_NAMES

    def __init__(self, robot: Robot, scene: Scene) -> None:
        self.delay_s = robot.delay_s
        shades = np.rint(scene.world_fields[0][..., RED : BLUE + 1].mean(axis=2)) / 255
        self._arguments = (*scene, shades, new_view(len(PIXEL_NAMES), math.radians(robot.line_camera_deg)))

    def read(self, readings: Floats) -> None:
        _read(*self._arguments, readings)


@kernel
def _read(world_fields: Any, state: Floats, active: Flags, shades: Floats, view: Floats, readings: Floats) -> None:
    for robot in range(len(active)):
        if active[robot]:
            own, own_shades = state[:, robot], shades[robot % len(shades)]
            look(world_of(world_fields, robot).obstacles, own[X_CM], own[Y_CM], own[AHEAD_X], own[AHEAD_Y], view)
            for block in range(view.shape[1]):
                for lane in range(WIDTH):
                    seen = np.uint32(max(view[OBSTACLE, block, lane], 0.0))
                    readings[block * WIDTH + lane, robot] = own_shades[seen]

"""A camera with one row of grey pixels, such as the K213."""

import math
from collections.abc import Sequence
from typing import Any

from evotick_runtime.arrays import Flags, Floats, Singles
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import PIXEL_WIDTH, load, rounded, store
from evotick_runtime.wheeled import PIXEL_NAMES
from evotick_sims.motion import AHEAD_X, AHEAD_Y, X_CM, Y_CM
from evotick_sims.robot import Robot
from evotick_sims.sensors.base import Scene
from evotick_sims.sensors.raycast import COLOUR, look, new_view
from evotick_sims.world import world_of


class LineCamera:
    channels: Sequence[str] = PIXEL_NAMES

    def __init__(self, robot: Robot, scene: Scene) -> None:
        self.delay_s = robot.delay_s
        self._arguments = (*scene, new_view(len(PIXEL_NAMES), math.radians(robot.line_camera_deg)))

    def read(self, readings: Floats) -> None:
        _read(*self._arguments, readings)


@kernel
def _read(world_fields: Any, state: Floats, active: Flags, view: Singles, readings: Floats) -> None:
    reds, greens, blues = view[COLOUR], view[COLOUR + 1], view[COLOUR + 2]
    for robot in range(len(active)):
        if active[robot]:
            own = state[:, robot]
            look(
                world_of(world_fields, robot).obstacles,
                own[X_CM],
                own[Y_CM],
                own[AHEAD_X],
                own[AHEAD_Y],
                view,
            )
            for block in range(len(reds) // PIXEL_WIDTH):
                store(reds, block, rounded((load(reds, block) + load(greens, block) + load(blues, block)) / 3))
            for pixel in range(len(reds)):
                readings[pixel, robot] = reds[pixel] * (1 / 255)

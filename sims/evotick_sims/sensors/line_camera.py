"""A camera with one row of grey pixels, such as the K213."""

import math
from functools import partial
from typing import Any, ClassVar

from evotick_runtime.arrays import Flags, Floats, Singles
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import PIXEL_WIDTH, load, rounded, store
from evotick_runtime.wheeled import PIXEL_NAMES
from evotick_sims.scene import AHEAD_X, AHEAD_Y, X_CM, Y_CM, Scene
from evotick_sims.sensors.base import Reader, Sensor
from evotick_sims.sensors.raycast import COLOUR, look, new_view
from evotick_sims.world import world_of


class LineCamera(Sensor, frozen=True):
    field_deg: float

    channels = PIXEL_NAMES
    is_image: ClassVar[bool] = True
    is_abstract: ClassVar[bool] = True
    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def build(self, scene: Scene) -> Reader:
        return partial(
            self._fill_with, (*scene.kernel_arguments(), new_view(len(PIXEL_NAMES), math.radians(self.field_deg)))
        )

    def _fill_with(self, arguments: tuple[Any, ...], readings: Floats) -> None:
        _read(*arguments, readings)  # type: ignore[call-arg]


@kernel
def _read(world_fields: Any, state: Floats, active: Flags, view: Singles, readings: Floats) -> None:
    reds, greens, blues = view[COLOUR], view[COLOUR + 1], view[COLOUR + 2]
    for robot in range(len(active)):
        if active[robot]:
            own = state[:, robot]
            look(world_of(world_fields, robot).obstacles, own[X_CM], own[Y_CM], own[AHEAD_X], own[AHEAD_Y], view)
            for block in range(len(reds) // PIXEL_WIDTH):
                store(reds, block, rounded((load(reds, block) + load(greens, block) + load(blues, block)) / 3))
            for pixel in range(len(reds)):
                readings[pixel, robot] = reds[pixel] * (1 / 255)

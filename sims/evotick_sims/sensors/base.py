"""What a simulation needs from a kind of sensor."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from evotick_runtime.arrays import Floats
from evotick_runtime.components import Component, choice_of
from evotick_runtime.errors import InputError
from evotick_sims.scene import Scene

if TYPE_CHECKING:
    from evotick_sims.robot import Robot

Delay = Annotated[float, Meta(ge=0, le=60)]
Offset = Annotated[float, Meta(ge=-1000, le=1000)]
Place = tuple[Offset, Offset]
"""Centimetres ahead of the middle of the axle, and to the left of it."""
Reader = Callable[[Floats], None]
"""Fills an array of shape (channels, robots), once a step. Inactive robots' columns may hold anything."""


class Sensor(Component, frozen=True, tag_field="kind", kw_only=True):
    """A simulated sensor, to list in `robot.sensors`. A subclass needs `channels` and `read`."""

    delay_s: Delay | None = None
    """How late it reports, if not as late as the robot's other sensors."""

    is_abstract: ClassVar[bool] = True
    is_image: ClassVar[bool] = False
    """Whether it has too many channels to record."""
    limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """A live run takes a reading outside these for a fault."""

    @property
    def channels(self) -> Sequence[str]:
        """A name for each reading. A subclass may give a plain tuple."""
        raise InputError(f"the sensor {type(self).__name__} must name its `channels`")

    def read(self, scene: Scene) -> ArrayLike:
        """Return shape (channels, robots). It must not change the scene."""
        raise self._lacks("read")

    def build(self, scene: Scene) -> Reader:
        """Override this in place of `read`, to prepare tables or to keep a memory."""
        return partial(self._fill, scene)

    def fitted_to(self, robot: "Robot", wanted: Collection[str]) -> "Sensor":
        """Return the sensor to simulate on this robot, when these channels will be read."""
        return self

    def delays_s(self, robots_delays_s: Sequence[float]) -> Sequence[float]:
        """How late it is in each trial, given how late each trial's robot is."""
        return robots_delays_s if self.delay_s is None else [self.delay_s] * len(robots_delays_s)

    def _fill(self, scene: Scene, readings: Floats) -> None:
        if (values := np.atleast_2d(self.read(scene))).shape != readings.shape:
            raise InputError(f"{type(self).__name__}.read must return shape {readings.shape}, not {values.shape}")
        readings[:] = values


class Variables(Sensor, frozen=True):
    """The rules' variables, as senses."""

    names: tuple[str, ...]

    is_abstract: ClassVar[bool] = True

    @property
    def channels(self) -> Sequence[str]:
        return self.names

    def read(self, scene: Scene) -> ArrayLike:
        return [scene[name] for name in self.names]


if TYPE_CHECKING:
    AnySensor = Sensor
else:
    AnySensor = choice_of(Sensor, "sensors")

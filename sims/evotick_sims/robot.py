"""A round two-wheeled robot and the faults of its link. The defaults are a K-Junior's."""

import math
from typing import Annotated

from msgspec import Meta, Struct

Centimetres = Annotated[float, Meta(gt=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Steps = Annotated[int, Meta(ge=0, le=1_000_000)]
Angle = Annotated[float, Meta(ge=-360, le=360)]


class Robot(Struct, frozen=True, forbid_unknown_fields=True):
    radius_cm: Centimetres = 6.5
    wheel_base_cm: Centimetres = 10.0
    top_speed_cm_s: Centimetres = 8.0
    drive_steps: Steps = 20
    """The whole number that means full drive; 0 for a continuous drive."""
    deadband: Steps = 0
    """Drive values from minus this to this do not turn a wheel."""
    motor_noise: Share = 0.02
    """The standard deviation of each wheel's speed, as a share of it."""
    ir_angles_deg: tuple[Angle, Angle, Angle, Angle, Angle, Angle] = (90.0, 45.0, 0.0, -45.0, -90.0, 180.0)
    ir_rays: Annotated[int, Meta(ge=1, le=64)] = 5
    ir_ray_spacing_rad: Share = 0.218
    ir_full_cm: Annotated[float, Meta(ge=0, le=1000)] = 4.0
    """A ray reads 1 up to this gap, and falls linearly to 0 at `ir_range_cm`."""
    ir_range_cm: Centimetres = 15.0
    ir_noise: Share = 0.01
    ir_steps: Steps = 1023
    """The whole number that means a full reading; 0 for continuous readings."""
    delay_s: Annotated[float, Meta(ge=0, le=60)] = 0.0
    """How late the sensors report."""

    def __post_init__(self) -> None:
        if self.ir_full_cm >= self.ir_range_cm:
            raise ValueError("ir_full_cm must be less than ir_range_cm")
        if self.deadband and self.deadband >= self.drive_steps:
            raise ValueError(f"deadband must be less than drive_steps, {self.drive_steps}")


def steps_in(seconds: float, step_s: float) -> int:
    """The fewest steps that last this long. 0.6 / 0.2 is not quite 3 in floating point."""
    return math.ceil(seconds / step_s - 1e-9)

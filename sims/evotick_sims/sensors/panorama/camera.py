"""The panoramic camera's settings."""

from typing import Annotated

from msgspec import Meta, Struct, field

from evotick_runtime.perception.mirror import Mirror
from evotick_sims.robot import Centimetres
from evotick_sims.sensors.base import Delay


class Camera(Struct, frozen=True, forbid_unknown_fields=True):
    delay_s: Delay = 0.6
    height_cm: Centimetres = 10.0
    pixel_noise: Annotated[float, Meta(ge=0, le=255)] = 4.0
    """A standard deviation, out of 255."""
    survey: str = ""
    """The folder of a sampled world. Without one, the room is rendered."""
    blank: bool = False
    """Show only an even grey, to test whether a controller uses its camera."""
    mirror: Mirror = field(default_factory=Mirror)

"""Between a command, which is a share of full drive, and the whole numbers that a robot takes."""

from typing import NamedTuple

from evotick_drivers.transport.address import Address
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Command
from evotick_runtime.wheeled import WHEEL_NAMES


class DriveScale(NamedTuple):
    usual: int
    """What is sent for a command of 1, unless a speed is asked for."""
    most: int
    unit_cm_s: float | None = None
    """What a value of 1 means, if the wheels are under closed-loop control."""

    def for_speed(self, top_speed_cm_s: float | None) -> int:
        """The full drive at which the robot is as fast as a simulated one, where that can be known."""
        if top_speed_cm_s is None or self.unit_cm_s is None:
            return self.usual
        return min(max(round(top_speed_cm_s / self.unit_cm_s), 1), self.most)

    def chosen(self, address: Address, top_speed_cm_s: float | None, model: str) -> int:
        """The URL's `full_drive` has the last word."""
        full_drive = address.number("full_drive", self.for_speed(top_speed_cm_s))
        if full_drive % 1 or full_drive > self.most:
            raise InputError(f"full_drive for a {model} is a whole number from 1 to {self.most}")
        return int(full_drive)

    def options(self, full_drive: int) -> dict[str, object]:
        """What a URL needs to say of it."""
        return {} if full_drive == self.usual else {"full_drive": full_drive}


def drive_values(command: Command, full_drive: int) -> tuple[int, int]:
    """Halves are rounded to even."""
    left, right = (round(command[name] * full_drive) for name in WHEEL_NAMES)
    return left, right

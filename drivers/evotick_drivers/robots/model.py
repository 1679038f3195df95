"""What tells one kind of robot from another, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from evotick_runtime.wheeled import IR_CHANNELS

if TYPE_CHECKING:
    from evotick_drivers.robots.firmware import Firmware


class Query(NamedTuple):
    """A request whose reply is a list of sensor values."""

    request: str
    channels: tuple[str, ...]
    """A name for each value, in the reply's order."""
    full_scale: int
    unused_values: tuple[int, ...] = (0,)
    """How many more values may follow."""


@dataclass(frozen=True)
class RobotModel:
    name: str
    """As in `?model=`."""
    baud: int
    stop_bits: int
    full_drive: int
    """The speed sent for a command of 1. Near 8 cm/s on every robot, the speed that evolution assumes."""
    max_drive: int
    sensors: Mapping[str, str]
    """Each proximity sensor in the reply's order, with the common channel that it feeds."""
    full_scale: int
    firmware: "type[Firmware]"
    unused_values: tuple[int, ...] = (0,)
    has_timed_drive: bool = False
    extras: Mapping[str, Query] = field(default_factory=dict)
    """Further sensors, read when the URL names them in `?with=`."""

    @cached_property
    def proximity(self) -> Query:
        return Query("N", tuple(self.sensors), self.full_scale, self.unused_values)

    def pooled(self, levels: Mapping[str, float]) -> dict[str, float]:
        """Return the six common channels: for each, the nearest thing that any of its sensors sees."""
        return {
            channel.name: max(levels[name] for name, feeds in self.sensors.items() if feeds == channel.name)
            for channel in IR_CHANNELS
        }

"""What tells one kind of robot from another, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from evotick_drivers.robots.drive_scale import DriveScale
from evotick_runtime.wheeled import IR_NAMES, LIGHT_NAMES

if TYPE_CHECKING:
    from evotick_drivers.robots.firmware import Firmware


class Signature(NamedTuple):
    """A request that changes nothing, and the reply that tells this kind from others with as many sensors."""

    request: str
    reply_pattern: bytes


class Query(NamedTuple):
    """A request whose reply is a list of sensor values."""

    request: str
    channels: tuple[str, ...]
    """A name for each value, in the reply's order."""
    full_scale: int
    unused_values: tuple[int, ...] = (0,)
    """How many more values may follow."""
    dark: int | None = None
    """For ambient light, which falls from this value in the dark to 0 in the brightest light."""

    def fits(self, count: int) -> bool:
        """Whether a reply may have this many values."""
        return count - len(self.channels) in self.unused_values

    def level(self, value: int) -> float:
        """From 0 to 1. A calibrated e-puck reads a little below zero."""
        return min(max(value / self.full_scale if self.dark is None else 1 - value / self.dark, 0.0), 1.0)

    def value(self, level: float) -> int:
        level = min(max(level, 0.0), 1.0)
        return round(level * self.full_scale if self.dark is None else (1 - level) * self.dark)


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
    speed_unit_cm_s: float | None = None
    """What a drive value of 1 means, if the wheels are under closed-loop control."""
    extras: Mapping[str, Query] = field(default_factory=dict)
    """Further sensors, read when the URL names them in `?with=`."""
    dark_share: float = 500 / 1023
    """What ambient light reads in the dark, as a share of full scale. The default is a Khepera's."""
    signatures: tuple[Signature, ...] = ()
    """Any one of them proves the kind. With none, the number of sensors has to do."""

    @cached_property
    def proximity(self) -> Query:
        return Query("N", tuple(self.sensors), self.full_scale, self.unused_values)

    @cached_property
    def light(self) -> Query:
        names = tuple(map(as_light, self.sensors))
        return Query("O", names, self.full_scale, self.unused_values, round(self.dark_share * self.full_scale))

    @cached_property
    def options(self) -> Mapping[str, Query]:
        return {"light": self.light, **self.extras}

    @cached_property
    def scale(self) -> DriveScale:
        return DriveScale(self.full_drive, self.max_drive, self.speed_unit_cm_s)

    def pooled(self, levels: Mapping[str, float]) -> dict[str, float]:
        """Return the common channels: for each, the most that any of its sensors reads."""
        pooled: dict[str, float] = {}
        for name, feeds in self.sensors.items():
            for own, common in ((name, feeds), (as_light(name), as_light(feeds))):
                if own in levels:
                    pooled[common] = max(pooled.get(common, 0.0), levels[own])
        return {name: pooled[name] for name in (*IR_NAMES, *LIGHT_NAMES) if name in pooled}

    def channels_of(self, query: Query) -> list[str]:
        return [*self.pooled(dict.fromkeys(query.channels, 0.0)), *query.channels]


def as_light(ir_name: str) -> str:
    """Each proximity sensor also measures ambient light."""
    return f"light_{ir_name.removeprefix('ir_')}"

"""What it takes to give a kind of robot a URL, a guard process and `check`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import ClassVar

from evotick_drivers.robots.drive_scale import DriveScale
from evotick_drivers.transport.address import LINK_SCHEMES, Address
from evotick_drivers.transport.faults import FaultInjector
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock
from evotick_runtime.perception.lidar import Pooling


@dataclass(frozen=True)
class Needs:
    """What a run asks of a robot."""

    channels: Collection[str] = ()
    """Senses to read, besides those that are always read."""
    top_speed_cm_s: float | None = None
    """What a command of 1 should mean, if the robot's speed can be set."""
    in_lockstep: bool = False
    """Whether it is an emulator that moves only when driven."""
    wheel_base_cm: float | None = None
    """For a robot that is told how fast to turn, and not each wheel's speed."""
    lidar: Pooling | None = None
    wishes: Collection[str] = ()
    """Senses to read if the robot has them."""


class RobotBody(Body):
    """A robot at an address. `connect` comes before `start`, and `check` calls only `connect` and `sense`."""

    stops_by_itself = False
    """Whether, once started, it comes to rest when commands stop coming. If not, a guard process watches over it."""
    shown_senses: Sequence[str] = ()
    """Those that `check` prints, if not all."""
    full_drive: int | None = None
    """The whole number that is sent for a command of 1."""

    @abstractmethod
    async def connect(self, clock: Clock) -> None:
        """Open the link and make sure of the kind of robot, with requests that change nothing."""


class Driver(ABC):
    """A kind of robot. A subclass with a `name` is known as soon as it is defined."""

    name: str
    """As in `?model=`."""
    schemes: Sequence[str] = LINK_SCHEMES
    """A scheme of its own needs no `?model=`."""
    options: Sequence[str] = ()
    """The URL's own options."""
    scale: DriveScale | None = None
    """What its drive values mean, if that is known."""
    carries_lidar = False
    """Whether it pools a lidar's scans as `Needs.lidar` says."""

    defined: ClassVar[dict[str, type["Driver"]]] = {}

    def __init_subclass__(cls) -> None:
        is_ours = cls.__module__.startswith("evotick_drivers.")
        if "name" in vars(cls) and not (is_ours and cls.name in Driver.defined):  # A user's own keeps its name.
            Driver.defined[cls.name] = cls

    @abstractmethod
    def open(self, address: Address, needs: Needs) -> RobotBody:
        """Return its body, with no I/O yet. Raise `InputError` for a bad option."""

    async def prepare_to_stop(self, address: Address) -> None:
        """Called once in the guard process, before the robot moves. For a link that is slow to open."""
        return

    async def stop(self, address: Address) -> None:
        """Stop the robot from the guard process, or raise `DeviceError`. The run may still hold its own link."""
        body = self.open(address, Needs())
        try:
            await body.connect(RealClock())
            await body.stop()
        finally:
            await body.close()

    def full_drive_for(self, top_speed_cm_s: float) -> int | None:
        """The `full_drive` at which the robot is this fast, if that is known."""
        return self.scale.for_speed(top_speed_cm_s) if self.scale else None

    def emulate(self, body: Body, emulation: "Emulation") -> AbstractAsyncContextManager[str]:
        """Serve a simulated body over the protocol, and yield its URL."""
        raise InputError(f"the {self.name} driver has no emulator; give a robot's URL")


@dataclass(frozen=True)
class Emulation:
    """How to emulate a robot."""

    injector: FaultInjector | None = None
    lockstep_s: float | None = None
    """The step that each drive command takes. Without one, it runs in real time."""
    serial: bool = False
    top_speed_cm_s: float | None = None
    sensor_angles_deg: Mapping[str, float] | None = None
    """The body's own proximity sensors."""
    wheel_base_cm: float | None = None
    port: int = 0
    """The TCP port, or 0 for any free one."""


def wanted_extras(
    address: Address, offered: Mapping[str, Sequence[str]], needs: Collection[str], model: str
) -> list[str]:
    """Of some named groups of channels, those that the URL lists in `?with=` or that a controller needs."""
    names = list(filter(None, address.options.get("with", "").split(",")))
    if unknown := [name for name in names if name not in offered]:
        raise InputError(f"a {model} has no {unknown[0]!r} for ?with=; it has {', '.join(offered)}")
    return [name for name, channels in offered.items() if name in names or {*needs} & {*channels}]

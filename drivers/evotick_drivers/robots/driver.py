"""What it takes to give a kind of robot a URL, a guard process and `check`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import ClassVar

from evotick_drivers.transport.address import LINK_SCHEMES, Address
from evotick_drivers.transport.faults import FaultInjector
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock


@dataclass(frozen=True)
class Needs:
    """What a run asks of a robot."""

    channels: Collection[str] = ()
    """Senses to read, besides those that are always read."""
    top_speed_cm_s: float | None = None
    """What a command of 1 should mean, if the robot's speed can be set."""
    in_lockstep: bool = False
    """Whether it is an emulator that moves only when driven."""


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

    defined: ClassVar[dict[str, type["Driver"]]] = {}

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Driver.defined[cls.name] = cls

    @abstractmethod
    def open(self, address: Address, needs: Needs) -> RobotBody:
        """Return its body, with no I/O yet. Raise `InputError` for a bad option."""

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
        return None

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

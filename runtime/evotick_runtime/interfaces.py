"""The tick API: `Body.sense() -> Observation -> Controller.act() -> Command -> Body.drive()`."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from evotick_runtime.errors import InputError

Command = Mapping[str, float]
"""A value for each of a body's command channels, by name."""

FRAME_CHANNEL = "camera_frame"
"""A camera's sense: the number of its newest frame."""

STOP_TIMEOUT_S = 2.0
"""How long a body is given to stop."""


@dataclass(frozen=True, slots=True)
class Channel:
    """One named number that a body senses or obeys."""

    name: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    safe: float = 0.0
    """The value that a command falls back to when the loop stops or cannot be trusted."""
    max_age_s: float | None = None
    """The age at which a reading is stale, for a sense that is slower than the loop."""


class Reading(NamedTuple):
    """One channel's value, in that channel's unit."""

    value: float
    taken_s: float
    """When the value was true, on the loop's clock."""


@dataclass(frozen=True, slots=True, eq=False)
class Observation(Mapping[str, float]):
    """What a controller is told on one tick. `observation["name"]` is a channel's value."""

    readings: Mapping[str, Reading]
    now_s: float
    """The loop's clock when the readings were complete."""
    t_s: float
    """When this tick was due, counted from the first."""
    dt_s: float
    """The time since the previous tick was due: one period, or more after skipped ticks."""

    def __getitem__(self, name: str) -> float:
        return self.readings[name].value

    def __iter__(self) -> Iterator[str]:
        return iter(self.readings)

    def __len__(self) -> int:
        return len(self.readings)

    def age_s(self, name: str) -> float:
        return self.now_s - self.readings[name].taken_s


class Clock(Protocol):
    """Monotonic time, real or virtual."""

    def now_s(self) -> float: ...

    async def sleep_until(self, deadline_s: float) -> None: ...


class Part:
    """The life cycle that bodies and controllers share. Every step is optional."""

    async def start(self, clock: Clock, period_s: float) -> None:
        """Connect, and return to the state in which a run begins."""

    async def close(self) -> None:
        """Release what `start` took. Safe to call twice, or after a failed start."""

    def inspect(self) -> Mapping[str, float]:
        """Inner values for viewers and recordings, such as a pose or pin voltages. Never waits."""
        return {}


class Body(Part, ABC):
    """Something to control: a simulated robot, a robot on a link, a heater."""

    senses: Sequence[Channel]
    commands: Sequence[Channel]

    @abstractmethod
    async def sense(self) -> Mapping[str, Reading]:
        """Return the newest reading of every sense channel."""

    @abstractmethod
    async def drive(self, command: Command) -> None:
        """Obey a command until the next one. A simulated body advances by one period."""

    async def stop(self) -> None:
        """Come to rest. Safe to call twice, or after a fault."""
        await self.drive({channel.name: channel.safe for channel in self.commands})

    def halt(self) -> None:
        """Come to rest from another thread, because the event loop is blocked.

        Override this if `stop` needs anything that belongs to that loop, such as an asyncio stream.
        """
        asyncio.run(asyncio.wait_for(self.stop(), STOP_TIMEOUT_S))

    def take_jpeg(self) -> bytes | None:
        """Return the camera frame behind the latest `sense`, once. Never waits."""
        return None


class Controller(Part, ABC):
    """Something that decides: a network, a chip, a user's object."""

    @abstractmethod
    def act(self, observation: Observation) -> Command | Awaitable[Command]:
        """Return this tick's command. May be written as `async def`."""


ControlFunction = Callable[[Observation], Command | Awaitable[Command]]


class WrappedController(Controller):
    """Passes everything but `act` on to another."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    async def start(self, clock: Clock, period_s: float) -> None:
        await self._controller.start(clock, period_s)

    async def close(self) -> None:
        await self._controller.close()

    def inspect(self) -> Mapping[str, float]:
        return self._controller.inspect()


class FunctionController(Controller):
    def __init__(self, function: ControlFunction) -> None:
        self._function = function

    def act(self, observation: Observation) -> Command | Awaitable[Command]:
        return self._function(observation)


def as_controller(controller: Controller | ControlFunction) -> Controller:
    if isinstance(controller, Controller):
        return controller
    if callable(controller) and not isinstance(controller, type):
        return FunctionController(controller)
    raise InputError(
        f"{controller!r} is not a controller; pass a function of one observation, or a Controller instance"
    )


@dataclass(frozen=True, slots=True)
class RunInfo:
    """The facts that hold for a whole run."""

    senses: Sequence[Channel]
    commands: Sequence[Channel]
    rate_hz: float
    scene: Mapping[str, Any] = field(default_factory=dict)
    """Plain data that helps a viewer to draw the run. The loop only passes it on."""


@dataclass(frozen=True, slots=True)
class Tick:
    """One finished tick. Nothing in it changes afterwards."""

    index: int
    """The tick's place on the grid of deadlines, so skipped ticks leave gaps."""
    observation: Observation
    command: Command
    """What the body was sent, after limits and safe values were applied."""
    lateness_s: float
    latency_s: float
    """From the start of sensing until the body had taken the command."""
    skipped: int = 0
    """Deadlines missed just before this tick."""
    stale: Sequence[str] = ()
    """Sense channels that were missing or past their age limit."""
    fault: str | None = None
    """Why the safe command was sent instead of the controller's, if it was."""
    acted: bool = True
    """Whether the controller was shown this observation."""
    inner: Mapping[str, float] = field(default_factory=dict)
    """The body's and the controller's `inspect()`."""
    jpeg: bytes | None = None
    """The camera's frame, if a new one came."""
    diagnosis: Sequence[str] = ()
    """What a recovering robot has concluded about itself."""


class Observer(Protocol):
    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        """Get ready, before the body moves. `request_stop` ends the run, from any thread."""

    def observe(self, tick: Tick) -> None:
        """Queue a tick and return at once."""

    async def close(self, ending: str) -> None:
        """Finish, after the body has stopped. `ending` says why the run ended."""

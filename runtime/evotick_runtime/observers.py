"""What recorders and viewers are told about a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from evotick_runtime.seam import Channel, Command, Observation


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


class Observer(Protocol):
    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        """Get ready, before the body moves. `request_stop` ends the run, from any thread."""

    def observe(self, tick: Tick) -> None:
        """Queue a tick and return at once."""

    async def close(self, ending: str) -> None:
        """Finish, after the body has stopped. `ending` says why the run ended."""

"""When a body is sent its safe command instead of the controller's, and what stops it if the loop cannot."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from evotick_runtime.clocks import RealClock, suspended_s
from evotick_runtime.errors import DeviceError, EvotickError, InputError
from evotick_runtime.interfaces import Channel, Clock, Command, Observation
from evotick_runtime.logs import log

_HOLD_SLACK_S = 0.3
RANGE_MARGIN = 0.1
"""The share of its range by which a converter's offset and noise may carry a reading outside it."""


class BadCommand(EvotickError):
    """A controller's answer cannot be sent to the body."""


def hold_s(period_s: float) -> float:
    """The longest that a command may stay in force without being renewed: 0.5 s at 10 Hz.

    A tick may take up to a period, so two commands can fairly be two periods apart.
    """
    return 2 * period_s + _HOLD_SLACK_S


def max_rate_hz(gap_s: float) -> float:
    """The highest rate at which readings this far apart never go stale."""
    return 2 / (gap_s - _HOLD_SLACK_S) if gap_s > _HOLD_SLACK_S else math.inf


@dataclass(frozen=True)
class Limits:
    """How long the loop waits. `None` takes a value that suits the rate."""

    call_s: float | None = None
    """The deadline for each `sense`, `act` and `drive`: a period and 0.2 s."""
    max_age_s: float | None = None
    """The age at which a reading is stale, unless its channel says otherwise: `hold_s`."""
    give_up_s: float = 10.0
    """This long without an obeyed command ends the run, so that nothing restarts by surprise much later."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not value > 0:
                raise InputError(f"{name} must be a positive number of seconds, not {value}")


def check_channels(senses: Sequence[Channel], commands: Sequence[Channel]) -> None:
    for channels in (senses, commands):
        names = [channel.name for channel in channels]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"more than one channel is called {', '.join(repeated)}; rename the others")
    for channel in commands:
        if not (math.isfinite(channel.safe) and channel.low <= channel.safe <= channel.high):
            raise InputError(
                f"the safe value of {channel.name} is {channel.safe:g}, outside its limits "
                f"{channel.low:g} to {channel.high:g}; give the channel a `safe` within them"
            )


def check_reading(name: str, value: float, low: float, high: float) -> None:
    """Raise `DeviceError` for a value that a working device with this range cannot give."""
    if low <= value <= high and math.isfinite(value):
        return
    if not math.isfinite(value):
        raise DeviceError(f"the reading of {name} is not a finite number")
    span = high - low if math.isfinite(high - low) else max(abs(low if value < low else high), 1.0)
    if not low - RANGE_MARGIN * span <= value <= high + RANGE_MARGIN * span:
        raise DeviceError(f"the reading of {name} is {value:g}, far outside its range of {low:g} to {high:g}")


def stale_channels(senses: Sequence[Channel], observation: Observation, max_age_s: float) -> list[str]:
    return [
        channel.name
        for channel in senses
        if channel.name not in observation.readings
        or not observation.age_s(channel.name) <= (channel.max_age_s or max_age_s)
    ]


def within_limits(answer: object, commands: Sequence[Channel]) -> Command:
    """Return a controller's answer as plain numbers, clamped to each channel's limits."""
    names = [channel.name for channel in commands]
    if not isinstance(answer, Mapping) or answer.keys() != set(names):
        given = list(answer) if isinstance(answer, Mapping) else type(answer).__name__
        raise BadCommand(f"the controller must return a dict with the keys {names}, but gave {given}")
    return {channel.name: _clamp(answer[channel.name], channel) for channel in commands}


def _clamp(value: float, channel: Channel) -> float:
    try:
        finite = math.isfinite(value)
    except (TypeError, OverflowError):
        finite = False
    if not finite:
        raise BadCommand(f"the controller gave {value!r} for {channel.name}, which needs a finite number")
    return float(min(max(value, channel.low), channel.high))


class Watchdog:
    """Calls `halt` once, from its own thread, if `hold_s` passes between `renew` and the next call."""

    def __init__(self, halt: Callable[[], None], hold_s: float) -> None:
        self._halt = halt
        self._hold_s = hold_s
        self._deadline_s = math.inf
        self._tripped = False
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="evotick-watchdog", daemon=True).start()

    def renew(self) -> None:
        self._deadline_s = time.monotonic() + self._hold_s

    def rest(self) -> None:
        """The body is known to be safe, so there is nothing to watch."""
        self._deadline_s = math.inf

    def take_trip(self) -> bool:
        """Return whether the body was halted since the last call."""
        if not self._tripped:
            return False
        self._tripped = False
        return True

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        # A new deadline is always `hold_s` away, so waking that often cannot miss one.
        while not self._closed.wait(min(self._hold_s, self._deadline_s - time.monotonic())):
            if time.monotonic() >= self._deadline_s:
                self._trip()

    def _trip(self) -> None:
        self.rest()
        self._tripped = True
        try:
            self._halt()
        except Exception as error:
            log.error("the loop is blocked and the body could not be stopped", cause=repr(error))
        else:
            log.warning("the loop is blocked, so the body was stopped")


_ROUNDING_S = 1e-9


class Outage:
    """Counts faults, a blocked loop, a stopped process and a sleeping computer alike."""

    def __init__(self, clock: Clock, period_s: float, give_up_s: float) -> None:
        self._clock, self._period_s, self._give_up_s = clock, period_s, give_up_s
        self._due_s: float | None = None

    def now_s(self) -> float:
        return self._clock.now_s() + (suspended_s() if isinstance(self._clock, RealClock) else 0.0)

    def begin_tick(self) -> None:
        self._began_s = self.now_s()
        if self._due_s is None:
            self._due_s = self._began_s

    def note_obeyed(self, sent_s: float) -> None:
        self._due_s = sent_s + self._period_s

    def is_too_long(self) -> bool:
        assert self._due_s is not None
        now_s = self.now_s()
        fair_work_s = min(now_s - self._began_s, self._period_s)  # At a low rate, that may be most of a minute.
        return now_s - self._due_s - fair_work_s >= self._give_up_s - _ROUNDING_S

"""The rules that decide when a body is sent its safe command instead of the controller's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evotick_runtime.errors import DeviceError, EvotickError, InputError
from evotick_runtime.seam import Channel, Command, Observation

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

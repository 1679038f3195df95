"""The messages that describe a run. Telemetry sends them as msgpack; recordings store them as JSON."""

import math
import sys
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import msgspec

from evotick_runtime.interfaces import Channel, Observation, Reading, RunInfo, Tick

VERSION = 1
"""Goes up when a field is removed or changes meaning. Readers ignore new fields and types."""

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_COMMAND_BYTES = 1024
MAX_TEXT_CHARACTERS = 2000

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
Mode = Literal["run", "replay", "evolve"]


class Message(msgspec.Struct, frozen=True, tag_field="type"):
    """Every message is a map whose `type` says which of these it is."""


class ChannelInfo(msgspec.Struct, frozen=True):
    """A `Channel` with no limit written as nil, because JSON has no infinity."""

    name: str
    unit: str
    low: float | None = None
    high: float | None = None
    safe: float = 0.0
    max_age_s: float | None = None

    @classmethod
    def of(cls, channel: Channel) -> Self:
        low, high = (float(limit) if math.isfinite(limit) else None for limit in (channel.low, channel.high))
        max_age_s = channel.max_age_s and min(float(channel.max_age_s), sys.float_info.max)
        return cls(channel.name, channel.unit, low, high, float(channel.safe), max_age_s)

    def to_channel(self) -> Channel:
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return Channel(self.name, self.unit, low, high, self.safe, self.max_age_s)


class Start(Message, frozen=True, tag="start"):
    """The first message. An evolution has no channels and a rate of zero."""

    version: int
    mode: Mode
    rate_hz: float = 0.0
    senses: list[ChannelInfo] = []
    commands: list[ChannelInfo] = []
    scene: dict[str, Any] = {}

    @classmethod
    def of(cls, info: RunInfo, mode: Mode = "run") -> Self:
        senses = [ChannelInfo.of(channel) for channel in info.senses]
        commands = [ChannelInfo.of(channel) for channel in info.commands]
        return cls(VERSION, mode, float(info.rate_hz), senses, commands, dict(info.scene))

    def to_info(self) -> RunInfo:
        senses = [channel.to_channel() for channel in self.senses]
        commands = [channel.to_channel() for channel in self.commands]
        return RunInfo(senses, commands, self.rate_hz, self.scene)


class TickMessage(Message, frozen=True, tag="tick", omit_defaults=True):
    index: Count
    t_s: float
    dt_s: float
    now_s: float
    senses: dict[str, float]
    ages_s: dict[str, float]
    commands: dict[str, float]
    inner: dict[str, float]
    lateness_s: float
    latency_s: float
    skipped: Count
    stale: list[str]
    fault: str
    acted: bool
    diagnosis: list[str] = []

    @classmethod
    def of(cls, tick: Tick) -> Self:
        seen = tick.observation
        return cls(
            index=tick.index,
            t_s=float(seen.t_s),
            dt_s=float(seen.dt_s),
            now_s=float(seen.now_s),
            senses={name: float(reading.value) for name, reading in seen.readings.items()},
            ages_s={name: float(seen.age_s(name)) for name in seen.readings},
            commands=_floats(tick.command),
            inner=_floats(tick.inner),
            lateness_s=float(tick.lateness_s),
            latency_s=float(tick.latency_s),
            skipped=tick.skipped,
            stale=list(tick.stale),
            fault=short_text(tick.fault or ""),
            acted=tick.acted,
            diagnosis=list(tick.diagnosis),
        )

    def to_tick(self, jpeg: bytes | None = None) -> Tick:
        readings = {name: Reading(value, self.now_s - self.ages_s[name]) for name, value in self.senses.items()}
        return Tick(
            index=self.index,
            observation=Observation(readings, self.now_s, self.t_s, self.dt_s),
            command=self.commands,
            lateness_s=self.lateness_s,
            latency_s=self.latency_s,
            skipped=self.skipped,
            stale=tuple(self.stale),
            fault=self.fault or None,
            acted=self.acted,
            inner=self.inner,
            jpeg=jpeg,
            diagnosis=tuple(self.diagnosis),
        )


class Frame(Message, frozen=True, tag="frame"):
    """The camera's picture, with the index of the tick that received it."""

    index: Count
    jpeg: bytes


class Generation(Message, frozen=True, tag="generation"):
    generation: int
    evaluations: float
    stage: str
    best: float | None
    mean: float | None


class Paths(Message, frozen=True, tag="paths"):
    """Where a generation's best robot went: one list of `[x_cm, y_cm]` for each trial."""

    generation: int
    paths: list[list[list[float]]]


class Dropped(Message, frozen=True, tag="dropped"):
    """This many ticks happened here, but this viewer or this disk was too slow for them."""

    ticks: Count


class End(Message, frozen=True, tag="end"):
    ending: str


class Refused(Message, frozen=True, tag="refused"):
    """The answer to a command that was not obeyed."""

    reason: str


class Stop(Message, frozen=True, tag="stop"):
    """A viewer's command to end the run."""

    token: str


class Change(Message, frozen=True, tag="change"):
    """A viewer's command to change an adaptation, written as in a schedule."""

    token: str
    text: str


def short_text(text: str) -> str:
    """Bound a fault's message, and replace what UTF-8 cannot hold, such as an undecodable file name."""
    return text[:MAX_TEXT_CHARACTERS].encode(errors="replace").decode()


def to_plain(value: Any) -> Any:
    """Teach msgspec's encoders the mappings and NumPy values that scenes and paths may hold."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"cannot send or record a {type(value).__name__}; use numbers, text, lists and dicts")


def _floats(values: Mapping[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items()}

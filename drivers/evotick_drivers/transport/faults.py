"""A bad link on demand: what an emulator does to its replies."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, fields, replace

from evotick_runtime.errors import InputError

Write = Callable[[bytes], Awaitable[None]]


@dataclass(frozen=True)
class Faults:
    """Names that end in `_s` are seconds. The others are chances, from 0 to 1, for each reply."""

    latency_s: float = 0.0
    jitter_s: float = 0.0
    """A further delay, uniform between zero and this."""
    stall: float = 0.0
    stall_s: float = 0.6
    split: float = 0.0
    """The reply arrives in two pieces."""
    garble: float = 0.0
    """A few bytes of the reply become line noise."""
    disconnect: float = 0.0
    """The request is obeyed, and the connection closes part-way through the reply."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            highest = 3600 if name.endswith("_s") else 1
            if not 0 <= value <= highest:
                raise InputError(f"the fault {name} must be a number from 0 to {highest}")


PRESETS = {"wifi": Faults(latency_s=0.004, jitter_s=0.015, stall=0.005, split=0.1, disconnect=0.002)}


def parse_faults(settings: Iterable[str]) -> Faults:
    """Read `name=value` pairs and the names of presets, which the pairs adjust."""
    names = [field.name for field in fields(Faults)]
    preset, changes = Faults(), {}
    for setting in settings:
        name, _, text = setting.partition("=")
        if setting in PRESETS:
            preset = PRESETS[setting]
        elif name in names:
            changes[name] = _number(text)
        else:
            raise InputError(
                f"unknown fault {setting!r}; give {', '.join(PRESETS)}, or NAME=VALUE with one of {', '.join(names)}"
            )
    return replace(preset, **changes)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


class FaultInjector:
    """Applies `faults`, which may be replaced at any time, from a seeded stream."""

    def __init__(self, faults: Faults | None = None, seed: int | str = 0) -> None:
        self.faults = faults or Faults()
        self.counts: Counter[str] = Counter()
        self._random = random.Random(seed)

    async def deliver(self, reply: bytes, write: Write) -> None:
        """Write a reply, or raise `ConnectionResetError` for the server to hang up."""
        delay_s = self.faults.latency_s + self._random.uniform(0, self.faults.jitter_s)
        if self._strikes("stall"):
            delay_s += self.faults.stall_s
        if delay_s:
            await asyncio.sleep(delay_s)
        if self._strikes("garble"):
            reply = self._garbled(reply)
        cut = self._random.randrange(len(reply))
        if self._strikes("disconnect"):
            await write(reply[:cut])
            raise ConnectionResetError
        if self._strikes("split"):
            await write(reply[:cut])
            await asyncio.sleep(0.002)
            reply = reply[cut:]
        await write(reply)

    def _strikes(self, kind: str) -> bool:
        struck: bool = self._random.random() < getattr(self.faults, kind)
        self.counts[kind] += struck
        return struck

    def _garbled(self, reply: bytes) -> bytes:
        start = self._random.randrange(len(reply))
        noise = bytes(self._random.randrange(0x80, 0x100) for _ in reply[start : start + 3])
        return reply[:start] + noise + reply[start + len(noise) :]

"""What a run amounts to, kept in a fixed amount of memory."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evotick_runtime.interfaces import Tick

_FINEST_S = 1e-7
_BIN_RATIO = 1.01


class Durations:
    """A histogram whose percentiles are at most 1% too high. Its maximum is exact."""

    def __init__(self) -> None:
        self._bins: Counter[int] = Counter()
        self.max_s = 0.0

    def add(self, duration_s: float) -> None:
        self._bins[math.ceil(math.log(max(duration_s / _FINEST_S, 1.0), _BIN_RATIO))] += 1
        self.max_s = max(self.max_s, duration_s)

    def percentile_s(self, percent: float) -> float:
        remaining = math.ceil(self._bins.total() * percent / 100)
        for number, count in sorted(self._bins.items()):
            remaining -= count
            if remaining <= 0:
                return min(_FINEST_S * _BIN_RATIO**number, self.max_s)
        return 0.0

    def to_ms(self) -> dict[str, float]:
        seconds = {"p50": self.percentile_s(50), "p99": self.percentile_s(99), "max": self.max_s}
        return {name: round(value * 1e3, 4) for name, value in seconds.items()}

    def __repr__(self) -> str:
        return f"{self.to_ms()} ms"


@dataclass
class Summary:
    """The result of a run."""

    rate_hz: float
    ticks: int = 0
    skipped: int = 0
    faults: int = 0
    """Ticks on which the safe command replaced the controller's."""
    fault: str | None = None
    """The fault on the last tick, if the run ended in one."""
    ending: str = "finished"
    lateness: Durations = field(default_factory=Durations)
    latency: Durations = field(default_factory=Durations)
    diagnosis: Sequence[str] = ()
    """What a recovering robot had concluded about itself by the end."""

    def add(self, tick: Tick) -> None:
        self.ticks += 1
        self.faults += tick.fault is not None
        self.fault, self.diagnosis = tick.fault, tick.diagnosis
        self.lateness.add(tick.lateness_s)
        self.latency.add(tick.latency_s)

    def to_dict(self) -> dict[str, Any]:
        return {
            "ticks": self.ticks,
            "skipped": self.skipped,
            "lateness_ms": self.lateness.to_ms(),
            "latency_ms": self.latency.to_ms(),
            "rate_hz": self.rate_hz,
            "faults": self.faults,
            "fault": self.fault,
            "ending": self.ending,
            "diagnosis": list(self.diagnosis),
        }

    def __str__(self) -> str:
        spread = "median {p50:.3f} ms, p99 {p99:.3f} ms, max {max:.3f} ms"
        return (
            f"{self.ticks} ticks at {self.rate_hz:g} Hz, {self.skipped} skipped, "
            f"{self.faults} with a fault ({self.ending})\n"
            f"lateness:     {spread.format(**self.lateness.to_ms())}\n"
            f"sense to act: {spread.format(**self.latency.to_ms())}"
        ) + "".join(f"\nconcluded: {each}" for each in self.diagnosis)

"""The two kinds of time that a loop can run on, and the grid of deadlines that its ticks are due on."""

import asyncio
import math
import sys
import time

from evotick_runtime.errors import InputError

# The event loop rounds timers up to a millisecond, and its own clock may be coarser still.
SPIN_S = 0.002 + time.get_clock_info("monotonic").resolution


def suspended_s() -> float:
    """A total that grows while the computer sleeps, by the time that `RealClock` misses then."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.perf_counter()
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC) - time.perf_counter()
    return 0.0  # Windows' counter runs on through sleep.


class RealClock:
    """Monotonic time, untouched by changes to the date. Spins through the last `spin_s` of a wait."""

    def __init__(self, spin_s: float = SPIN_S) -> None:
        self._spin_s = spin_s

    def now_s(self) -> float:
        return time.perf_counter()

    async def sleep_until(self, deadline_s: float) -> None:
        # Yields even when there is no time to spare, so that a fast loop cannot starve its sockets.
        await asyncio.sleep(deadline_s - self._spin_s - self.now_s())
        while self.now_s() < deadline_s:
            pass


class VirtualClock:
    """Time that passes only when asked to, so a simulation runs flat out and repeats exactly."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now_s = start_s

    def now_s(self) -> float:
        """Seconds since the clock began."""
        return self._now_s

    def advance(self, seconds: float) -> None:
        """Stand in for work that takes this long."""
        self._now_s += seconds

    async def sleep_until(self, deadline_s: float) -> None:
        """Jump to this time, without waiting."""
        self._now_s = max(self._now_s, deadline_s)
        await asyncio.sleep(0)


_ROUNDING = 1e-6  # Of a period: 0.1 + 0.2 must not count as having missed the tick at 0.3.


def check_schedule(rate_hz: float | None, seconds: float | None = None, ticks: int | None = None) -> None:
    if rate_hz is not None and not 0 < rate_hz < math.inf:
        raise InputError(f"the rate must be a positive number of ticks a second, such as 10, not {rate_hz:g}")
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"seconds must be positive, not {seconds:g}; leave it out to run until stopped")
    if ticks is not None and ticks < 1:
        raise InputError(f"ticks must be 1 or more, not {ticks}; leave it out to run until stopped")


class Schedule:
    """Tick `index` is due `index / rate_hz` after the start, however late the ones before it were."""

    def __init__(self, start_s: float, rate_hz: float, seconds: float | None = None) -> None:
        self._start_s = start_s
        self._rate_hz = rate_hz
        self._end = math.inf if seconds is None else max(1, self._first_index_from(seconds))
        self.index = 0
        self.skipped = 0
        """Deadlines missed between the previous tick and this one."""

    @property
    def t_s(self) -> float:
        return self.index / self._rate_hz

    @property
    def dt_s(self) -> float:
        return (1 + self.skipped) / self._rate_hz

    @property
    def due_s(self) -> float:
        return self._start_s + self.t_s

    @property
    def finished(self) -> bool:
        return self.index >= self._end

    def advance(self, now_s: float) -> None:
        """Move to the next deadline that has not passed."""
        following = self.index + 1
        self.index = int(min(max(following, self._first_index_from(now_s - self._start_s)), self._end))
        self.skipped = self.index - following

    def _first_index_from(self, elapsed_s: float) -> int:
        return math.ceil(elapsed_s * self._rate_hz - _ROUNDING)

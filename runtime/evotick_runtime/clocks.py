"""The two kinds of time that a loop can run on."""

import asyncio
import sys
import time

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
        return self._now_s

    def advance(self, seconds: float) -> None:
        """Stand in for work that takes this long."""
        self._now_s += seconds

    async def sleep_until(self, deadline_s: float) -> None:
        self._now_s = max(self._now_s, deadline_s)
        await asyncio.sleep(0)

"""The grid of absolute deadlines that ticks are due on."""

import math

from evotick_runtime.errors import InputError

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

"""How long a run has gone without obeying its controller."""

from evotick_runtime.clocks import RealClock, suspended_s
from evotick_runtime.seam import Clock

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

"""A recording as a body, for the tick loop."""

from collections.abc import Generator, Mapping

from evotick_runtime.interfaces import Body, Clock, Command, Reading, Tick
from evotick_runtime.recording.reader import Recording


class RecordedBody(Body):
    """Senses what was recorded at the same time into the run, at any rate, and ignores commands.

    Readings keep their recorded ages. Past the end of the recording they grow stale.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.senses = recording.info.senses
        self.commands = recording.info.commands
        self._ticks: Generator[Tick, None, None] | None = None
        self._current: Tick | None = None
        self._jpeg: bytes | None = None

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock
        # A tick that is a little early or late must still find its own readings.
        self._slack_s = min(period_s, 1 / self._recording.info.rate_hz) / 2
        self._began_s: float | None = None
        self._ticks = iter(self._recording)
        self._current, self._coming = None, next(self._ticks, None)

    async def sense(self) -> Mapping[str, Reading]:
        now_s = self._clock.now_s()
        if self._began_s is None:
            self._began_s = now_s
        self._advance_to(now_s - self._began_s)
        if self._current is None:
            return {}
        seen = self._current.observation
        sensed_s = min(now_s, self._began_s + seen.t_s)
        return {name: Reading(value, sensed_s - seen.age_s(name)) for name, value in seen.items()}

    async def drive(self, command: Command) -> None:
        """The past does not change."""

    async def close(self) -> None:
        if self._ticks is not None:
            self._ticks.close()

    def inspect(self) -> Mapping[str, float]:
        return self._current.inner if self._current else {}

    def take_jpeg(self) -> bytes | None:
        jpeg, self._jpeg = self._jpeg, None
        return jpeg

    def _advance_to(self, t_s: float) -> None:
        while self._ticks and self._coming and self._coming.observation.t_s < t_s + self._slack_s:
            self._current, self._coming = self._coming, next(self._ticks, None)
            self._jpeg = self._current.jpeg or self._jpeg

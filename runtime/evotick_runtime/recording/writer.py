"""The observer that records a run."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from evotick_runtime.errors import EvotickError, InputError
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.logs import log
from evotick_runtime.recording import layout
from evotick_runtime.recording.mcap_file import McapFile, Message
from evotick_runtime.recording.spool import Spool
from evotick_runtime.telemetry.schema import MAX_MESSAGE_BYTES, Dropped, End, Start, TickMessage, short_text

MAX_BACKLOG_BYTES = 64 * 2**20


class Recorder:
    """Records every tick to a new MCAP file. If the file cannot be written, the run is stopped."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.dropped_ticks = 0
        self._unreported_drops = 0
        self._dropped_frames = 0
        self._error: OSError | None = None
        self._spool: Spool | None = None

    @property
    def backlog_bytes(self) -> int:
        """How much is waiting for the disk."""
        return self._spool.backlog_bytes if self._spool else 0

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        def fail(error: OSError) -> None:
            self._error = error
            request_stop()

        self._topics = _Topics(Start.of(info))
        self._spool = Spool(McapFile(self.path), fail)
        self._topics.begin(self._spool)

    def observe(self, tick: Tick) -> None:
        data = layout.encode_tick(TickMessage.of(tick))
        if self.backlog_bytes > MAX_BACKLOG_BYTES or len(data) > MAX_MESSAGE_BYTES:
            self.dropped_ticks += 1
            self._unreported_drops += 1
            return
        self._topics.advance(tick)
        self._report_drops()
        if tick.jpeg is not None and len(tick.jpeg) > MAX_MESSAGE_BYTES:
            self._dropped_frames += 1
        elif tick.jpeg is not None:
            self._topics.add(layout.CAMERA, layout.encode(layout.Image.of(tick.jpeg, self._topics.time_ns)))
        self._topics.add(layout.TICK, data)

    async def close(self, ending: str) -> None:
        if self._spool is None:
            return
        spool, self._spool = self._spool, None
        self._report_drops()
        self._topics.finish(ending)
        await asyncio.to_thread(spool.close)
        if not self._topics.has_ticks and not self.dropped_ticks:
            self.path.unlink(missing_ok=True)  # A run that never began must not block the next attempt.
        if self._error is not None:
            raise EvotickError(
                f"the recording {self.path} is incomplete: {self._error.strerror}. "
                "What was written can be replayed. Free some space or record to another disk"
            )
        if self.dropped_ticks or self._dropped_frames:
            log.warning("the recording has gaps", ticks=self.dropped_ticks, frames=self._dropped_frames)

    def _report_drops(self) -> None:
        if self._unreported_drops:
            self._topics.add(layout.DROPPED, layout.encode(Dropped(self._unreported_drops)))
            self._unreported_drops = 0


class _Topics:
    """Times messages and spools them, describing each topic when it is first used."""

    def __init__(self, start: Start) -> None:
        self._start = start
        self._start_data = layout.encode_start(start)
        if len(self._start_data) > MAX_MESSAGE_BYTES:
            raise InputError(f"the scene is too large to record; keep it under {MAX_MESSAGE_BYTES} bytes")
        self._inner_names: Iterable[str] = ()
        self._described: set[str] = set()
        # The wall clock is read once. Later times come from the ticks, so they cannot jump.
        self._began_ns = self.time_ns = time.time_ns()

    @property
    def has_ticks(self) -> bool:
        return layout.TICK in self._described

    def begin(self, spool: Spool) -> None:
        self._spool = spool
        self.add(layout.START, self._start_data)

    def advance(self, tick: Tick) -> None:
        self.time_ns = self._began_ns + round(tick.observation.t_s * 1e9)
        self._inner_names = tick.inner

    def add(self, topic: str, data: bytes) -> None:
        described = None
        if topic not in self._described:
            name, schema = layout.schemas(self._start, self._inner_names)[topic]
            described = name, layout.encode(schema)
            self._described.add(topic)
        self._spool.add(Message(topic, self.time_ns, data, described))

    def finish(self, ending: str) -> None:
        self.add(layout.END, layout.encode(End(short_text(ending))))

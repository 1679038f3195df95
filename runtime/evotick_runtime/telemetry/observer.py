"""Telemetry for a run of the tick loop."""

import asyncio
from collections.abc import Callable, Mapping

from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.telemetry.routes import Page
from evotick_runtime.telemetry.schema import Frame, Mode, Start, TickMessage
from evotick_runtime.telemetry.server import OnChange, TelemetryServer


class Telemetry:
    """An observer that sends every tick to viewers. `on_listening` is given the server once it is up."""

    def __init__(
        self,
        *,
        port: int = 0,
        pages: Mapping[str, Page] | None = None,
        mode: Mode = "run",
        on_listening: Callable[[TelemetryServer], None] = lambda _: None,
        on_change: OnChange | None = None,
    ) -> None:
        self._on_change = on_change
        self._port = port
        self._pages = pages
        self._mode = mode
        self._on_listening = on_listening
        self._server: TelemetryServer | None = None

    @property
    def server(self) -> TelemetryServer:
        if self._server is None:
            raise RuntimeError("telemetry has no server until the run starts")
        return self._server

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        start = Start.of(info, self._mode)
        self._server = TelemetryServer(
            start, request_stop, port=self._port, pages=self._pages, on_change=self._on_change
        )
        self._on_listening(self._server)

    def observe(self, tick: Tick) -> None:
        self.server.publish(TickMessage.of(tick))
        if tick.jpeg is not None:
            self.server.publish(Frame(tick.index, tick.jpeg))

    async def close(self, ending: str) -> None:
        if self._server is not None:
            await asyncio.to_thread(self._server.close, ending)

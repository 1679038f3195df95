"""Serve frames as mjpg-streamer does."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from evotick_drivers.transport.faults import FaultInjector
from evotick_drivers.transport.serving import LOOPBACK

FrameSource = Callable[[int], bytes | None]
"""Given a frame's number, returns its JPEG, or `None` to send nothing."""

_BOUNDARY = "boundarydonotcross"


@asynccontextmanager
async def serve_camera(
    source: FrameSource,
    injector: FaultInjector | None = None,
    *,
    rate_hz: float = 10.0,
    port: int = 0,
    stepped: Callable[[], Awaitable[object]] | None = None,
) -> AsyncIterator[str]:
    """Yield the stream's URL. Frames are numbered by the clock, so all viewers see the same one.

    In lockstep, each frame after the first is sent when `stepped` returns.
    """
    camera = _EmulatedCamera(source, injector or FaultInjector(), rate_hz, stepped)
    application = web.Application()
    application.router.add_get("/", camera.handle)
    runner = web.AppRunner(application, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, port).start()
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/?action=stream"
    finally:
        await runner.cleanup()


class _EmulatedCamera:
    def __init__(
        self,
        source: FrameSource,
        injector: FaultInjector,
        rate_hz: float,
        stepped: Callable[[], Awaitable[object]] | None,
    ) -> None:
        self._stepped = stepped
        self._source = source
        self._injector = injector
        self._rate_hz = rate_hz
        self._start_s = time.monotonic()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if request.query.get("action") == "snapshot":
            return web.Response(body=self._source(int(self._frames_elapsed())), content_type="image/jpeg")
        response = web.StreamResponse(headers={"Content-Type": f"multipart/x-mixed-replace;boundary={_BOUNDARY}"})
        response.force_close()
        with suppress(ConnectionError):
            await response.prepare(request)
            await self._stream(response)
        return response

    async def _stream(self, response: web.StreamResponse) -> None:
        while True:
            number = int(self._frames_elapsed())
            if jpeg := self._source(number):
                await self._injector.deliver(_part(jpeg), response.write)
            wait_s = (number + 1 - self._frames_elapsed()) / self._rate_hz
            await (self._stepped() if self._stepped else asyncio.sleep(wait_s))

    def _frames_elapsed(self) -> float:
        return (time.monotonic() - self._start_s) * self._rate_hz


def _part(jpeg: bytes) -> bytes:
    headers = f"Content-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\nX-Timestamp: {time.time():.6f}"
    return f"--{_BOUNDARY}\r\n{headers}\r\n\r\n".encode() + jpeg + b"\r\n"

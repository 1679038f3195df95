"""The websocket server. It has its own thread and event loop, so viewers never hold up the publisher's."""

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from evotick_runtime.errors import InputError
from evotick_runtime.logs import log
from evotick_runtime.telemetry.broadcast import Broadcast, Subscription, encode
from evotick_runtime.telemetry.routes import TELEMETRY_PATH, Page, answer
from evotick_runtime.telemetry.schema import (
    MAX_COMMAND_BYTES,
    MAX_MESSAGE_BYTES,
    Change,
    End,
    Message,
    Refused,
    Start,
    Stop,
    short_text,
)

OnChange = Callable[[str], None]
"""Called from the server's thread. It refuses a change by raising `InputError`."""

_GOODBYE_S = 1.0
# Left alone, the kernel would queue megabytes for a slow viewer, who would then watch the past.
_SEND_BUFFER_BYTES = 64 * 1024

# The library logs a traceback for every port probe and for each spare connection that a browser opens.
_library_log = logging.getLogger(__name__)
_library_log.addHandler(logging.NullHandler())


class TelemetryServer:
    """Listens on loopback from construction until `close`. `pages` are served over HTTP, by path."""

    def __init__(
        self,
        start: Start,
        request_stop: Callable[[], None],
        *,
        port: int = 0,
        pages: Mapping[str, Page] | None = None,
        on_change: OnChange | None = None,
    ) -> None:
        self._on_change = on_change
        self._start = _encode_start(start)
        self._request_stop = request_stop
        self._pages = pages or {}
        self._listener = _listen(port)
        self.port: int = self._listener.getsockname()[1]
        self.token = secrets.token_urlsafe(16)
        self.watched = threading.Event()
        """Set once the first viewer has connected."""
        self.dropped_ticks = 0
        """Ticks lost by slow viewers, summed over the viewers that have left."""
        self._broadcast = Broadcast()
        self._wakers: set[asyncio.Event] = set()
        self._connections: WeakSet[ServerConnection] = WeakSet()
        self._wake_pending = False
        self._end = b""
        self._ended = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="evotick-telemetry", daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        return f"ws://127.0.0.1:{self.port}{TELEMETRY_PATH}"

    @property
    def viewer_count(self) -> int:
        return len(self._wakers)

    @property
    def closed(self) -> bool:
        return bool(self._end)

    def publish(self, message: Message) -> None:
        """Offer a tick, frame, generation or paths to every viewer. Never waits."""
        self._broadcast.publish(message)
        if not self._wake_pending and self._wakers:
            self._wake_pending = True
            self._loop.call_soon_threadsafe(self._wake_viewers)

    def close(self, ending: str) -> None:
        """Send what is left and the ending. Viewers that do not take it within a second are cut off."""
        if self.closed:
            return
        self._end = encode(End(short_text(ending)))
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join()
        if self.dropped_ticks:
            log.warning("slow viewers missed ticks", ticks=self.dropped_ticks)
        if count := self._broadcast.oversized:
            log.warning("messages were too large to send", count=count, limit_bytes=MAX_MESSAGE_BYTES)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = await serve(
            self._serve_viewer,
            sock=self._listener,
            process_request=lambda _, request: answer(request, self._pages, self.viewer_count),
            create_connection=_noted_in(self._connections),
            max_size=MAX_COMMAND_BYTES,
            compression=None,
            ping_interval=None,  # On loopback a dead peer is always noticed, and a paused one may stay.
            server_header=None,
            logger=_library_log,
        )
        await self._ended.wait()
        self._wake_viewers()
        server.close(close_connections=False)
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), _GOODBYE_S)
        for connection in list(self._connections):
            connection.transport.abort()
        await server.wait_closed()

    def _wake_viewers(self) -> None:
        self._wake_pending = False
        for waker in self._wakers:
            waker.set()

    async def _serve_viewer(self, connection: ServerConnection) -> None:
        subscription, waker = Subscription(self._broadcast), asyncio.Event()
        self._wakers.add(waker)
        sending = asyncio.create_task(self._send(connection, subscription, waker))
        try:
            with suppress(ConnectionClosed):
                await self._obey(connection)
        finally:
            sending.cancel()
            self._wakers.discard(waker)
            subscription.take()  # A viewer that never read again has losses that are not counted yet.
            self.dropped_ticks += subscription.dropped_ticks

    async def _send(self, connection: ServerConnection, subscription: Subscription, waker: asyncio.Event) -> None:
        with suppress(ConnectionClosed):
            messages = [self._start, *subscription.take()]
            self.watched.set()
            while messages or not self._ended.is_set():
                for message in messages:
                    await connection.send(message)
                await waker.wait()
                if not self._ended.is_set():
                    waker.clear()
                messages = subscription.take()
            await connection.send(self._end)
            await connection.close()

    async def _obey(self, connection: ServerConnection) -> None:
        async for data in connection:
            try:
                command = msgspec.msgpack.decode(data, type=Stop | Change) if isinstance(data, bytes) else None
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                command = None
            if command is None:
                await connection.close(CloseCode.UNSUPPORTED_DATA, "expected a msgpack command")
                continue
            try:
                self._carry_out(command)
            except InputError as error:
                await connection.send(encode(Refused(short_text(str(error)))))

    def _carry_out(self, command: Stop | Change) -> None:
        if not secrets.compare_digest(command.token.encode(), self.token.encode()):
            raise InputError("wrong token; use the whole address that was printed")
        if isinstance(command, Stop):
            self._request_stop()
        elif self._on_change is None:
            raise InputError("only `adapt` takes changes")
        else:
            self._on_change(command.text)


def _encode_start(start: Start) -> bytes:
    encoded = encode(start)
    if len(encoded) > MAX_MESSAGE_BYTES:
        raise InputError(f"the scene takes {len(encoded)} bytes; keep it under {MAX_MESSAGE_BYTES}")
    return encoded


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"port {port} does not exist; choose one up to 65535, or 0 for any free port")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {reason}. Choose another, or 0 for any") from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    return listener


def _noted_in(connections: WeakSet[ServerConnection]) -> type[ServerConnection]:
    """The library lists no connection until its handshake is done, and closing must reach them all."""

    class NotedConnection(ServerConnection):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            connections.add(self)

    return NotedConnection

"""A connection that carries lines or other frames, over TCP or a serial port, and comes back after it is lost."""

import asyncio
import os
import socket
import struct
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Protocol, cast

from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import Backoff
from evotick_drivers.transport.lines import LineSplitter
from evotick_runtime.errors import DeviceError
from evotick_runtime.process.stopping import cancel_all

CONNECT_TIMEOUT_S = 5.0
SILENCE_S = 1.0
"""A TCP peer that has owed a reply for this long is taken to have gone."""
MAX_UNREAD_FRAMES = 64


class Framer(Protocol):
    def feed(self, chunk: bytes) -> list[bytes | None]:
        """Return the frames that `chunk` completes. `None` stands for a bad one."""


class _Connection(asyncio.Protocol):
    """One life of a link: the transport and the frames that came over it."""

    transport: asyncio.Transport

    def __init__(self, framer: Framer, max_unread: int) -> None:
        self.framer = framer
        self._news = asyncio.Event()
        self.frames: deque[bytes] = deque(maxlen=max_unread)
        self.lost = asyncio.Event()
        self.owed_since_s: float | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.owed_since_s = None
        self.frames.extend(filter(None, self.framer.feed(data)))
        self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        self._news.set()

    async def next_frame(self) -> bytes | None:
        while not self.frames and not self.lost.is_set():
            self._news.clear()
            await self._news.wait()
        return self.frames.popleft() if self.frames else None


class Link:
    """Calls fail fast while the link is down, and nothing is kept to be sent later."""

    def __init__(
        self,
        device: str,
        address: Address,
        *,
        max_frame_bytes: int,
        timeout_s: float,
        framer: Callable[[int], Framer] = LineSplitter,
        baud: int = 115_200,
        stop_bits: int = 1,
        exclusive: bool = True,
        max_unread: int = MAX_UNREAD_FRAMES,
    ) -> None:
        self.name = f"the {device} at {address.url}"
        self.timeout_s = address.number("timeout", timeout_s)
        self.connections = 0
        """How often the link has connected. A change means that the device may have restarted."""
        self._address = address
        self._new_framer = partial(framer, max_frame_bytes)
        self._baud = int(address.number("baud", baud))
        self._stop_bits = stop_bits
        self._exclusive = exclusive
        self._max_unread = max_unread
        self._connection: _Connection | None = None
        self._attempt: asyncio.Task[None] | None = None
        self._backoff = Backoff()
        self._retry_at_s = 0.0
        self._failure = "it has not been opened"
        self._is_open = False
        if address.port is None and "timeout" not in address.options:
            self.timeout_s += max_frame_bytes * (9 + stop_bits) / self._baud

    async def open(self) -> None:
        """Connect, or raise `DeviceError`."""
        self._is_open = True
        await self._connect()
        if self._connection is None:
            raise DeviceError(
                f"cannot reach {self.name}: {self._failure}. "
                "Check the address, and that the device is on and not in use by another program"
            )

    async def close(self) -> None:
        """Disconnect for good. It is safe to call twice."""
        self._is_open, self._failure = False, "it has been closed"
        if self._attempt is not None:
            await cancel_all(self._attempt)
            self._attempt = None
        await self._drop()

    @asynccontextmanager
    async def call(self, at_least_s: float = 0.0) -> AsyncIterator[None]:
        """Bound a request and its reply by the timeout, connecting again first if that is due."""
        try:
            async with asyncio.timeout(timeout_s := max(self.timeout_s, at_least_s)):
                await self._revive()
                yield
        except TimeoutError:
            raise DeviceError(f"{self.name} did not answer within {timeout_s * 1e3:.0f} ms") from None
        self._backoff.reset()

    async def reconnect(self) -> None:
        """Connect again if that is due, and raise `DeviceError` if the link is still down."""
        try:
            await asyncio.wait_for(self._revive(), self.timeout_s)
        except TimeoutError:
            raise self._down() from None

    def send(self, data: bytes) -> None:
        """Write without waiting, or raise `DeviceError`. Use it inside `call`."""
        with self._writing() as connection:
            connection.owed_since_s = connection.owed_since_s or time.monotonic()
            connection.transport.write(data)

    def send_from_thread(self, data: bytes) -> None:
        """Write at once, past the transport, which belongs to an event loop that may be blocked."""
        with self._writing() as connection:
            device = connection.transport.get_extra_info("serial" if self._address.port is None else "socket")
            _write_directly(device.fileno(), data)

    async def receive(self) -> bytes:
        """Return the next frame. Empty and bad ones are dropped."""
        frame = await self._connection.next_frame() if self._connection else None
        if frame is None:
            raise self._down()
        return frame

    def unread(self) -> list[bytes]:
        """Take the frames that have already come."""
        if self._connection is None:
            return []
        frames = list(self._connection.frames)
        self._connection.frames.clear()
        return frames

    async def hang_up(self, last_words: bytes) -> None:
        """Send these and drop a connection that is of no more use. The next call makes a new one."""
        with suppress(DeviceError):
            self.send(last_words)
        await self._drop()

    def forget_partial_frame(self) -> None:
        """For a protocol with no mark between frames, in which one bad length would swallow what follows."""
        if self._connection is not None:
            self._connection.framer = self._new_framer()

    @contextmanager
    def _writing(self) -> Iterator[_Connection]:
        connection = self._connection
        if connection is None or connection.lost.is_set():
            raise self._down()
        try:
            yield connection
        except OSError as error:
            raise DeviceError(f"cannot write to {self.name}: {_cause(error)}") from None

    def _down(self) -> DeviceError:
        return DeviceError(f"lost {self.name}: {self._failure}")

    async def _revive(self) -> None:
        if self._connection is not None:
            if not self._connection.lost.is_set() and not self._reset_if_silent(self._connection):
                return
            await self._drop()
        attempting = self._attempt is not None and not self._attempt.done()
        if self._is_open and not attempting and time.monotonic() >= self._retry_at_s:
            # A task of its own, as Bluetooth takes longer to connect than any one call may wait.
            self._attempt = asyncio.create_task(self._connect())
            await asyncio.wait([self._attempt])
        if self._connection is None:
            raise self._down()

    def _reset_if_silent(self, connection: _Connection) -> bool:
        owed_s = time.monotonic() - connection.owed_since_s if connection.owed_since_s else 0.0
        if self._address.port is None or owed_s < max(SILENCE_S, self.timeout_s):
            return False
        # Without this, the kernel would deliver old commands whenever the network came back.
        with suppress(OSError):
            no_lingering = struct.pack("ii", 1, 0)
            connection.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
        return True

    async def _drop(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None and not connection.lost.is_set():
            connection.transport.abort()
            await connection.lost.wait()

    async def _connect(self) -> None:
        connection = _Connection(self._new_framer(), self._max_unread)
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                await self._open_transport(connection)
        except Exception as error:  # A serial port's driver may raise almost anything.
            self._failure = _cause(error)
        else:
            self._connection, self._failure = connection, "the connection was closed"
            self.connections += 1
        self._retry_at_s = time.monotonic() + self._backoff.next_delay_s()

    async def _open_transport(self, connection: _Connection) -> None:
        loop = asyncio.get_running_loop()
        if self._address.port is not None:
            await loop.create_connection(lambda: connection, self._address.place, self._address.port)
            return
        import serialx  # Slow to import, and most links are TCP.

        transport, _ = await serialx.create_serial_connection(
            loop,
            lambda: connection,
            self._address.place,
            baudrate=self._baud,
            stopbits=serialx.StopBits(self._stop_bits),
            exclusive=self._exclusive,
        )
        connection.connection_made(transport)


def _write_directly(handle: int, data: bytes) -> None:
    if sys.platform == "win32":
        import _winapi

        # Sockets and ports are both opened for overlapped I/O. The loop ignores a completion that is not its own.
        _winapi.WriteFile(handle, data, overlapped=True)[0].GetOverlappedResult(True)
    else:
        os.write(handle, data)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"no connection within {CONNECT_TIMEOUT_S:g} s"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return getattr(error, "strerror", None) or str(error) or repr(error)

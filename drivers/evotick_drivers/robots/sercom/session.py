"""One request at a time to a robot, each matched to its own reply."""

import asyncio
import time
from contextlib import suppress

from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom.protocol import MAX_REPLY_BYTES, STOP, PendingRequests, is_refusal, tag_of
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.link import Link
from evotick_runtime.errors import DeviceError

REPLY_TIMEOUT_S = 0.2
_BUSY_S = 0.05
_MAX_MARKERS = 3


class Refused(DeviceError):
    """The robot does not know a request."""


class Session:
    def __init__(self, address: Address, model: RobotModel, *, exclusive: bool = True) -> None:
        self.link = Link(
            "robot",
            address,
            max_frame_bytes=MAX_REPLY_BYTES,
            timeout_s=REPLY_TIMEOUT_S,
            baud=model.baud,
            stop_bits=model.stop_bits,
            exclusive=exclusive,
        )
        # It outlives connections: a serial-to-TCP bridge hands a late reply to whoever connects next.
        self._pending = PendingRequests()
        self._lock = asyncio.Lock()
        self._busy_until_s = 0.0

    async def ask(self, request: str) -> bytes:
        async with self._lock:
            await self._settle()
            return await self._ask(request)

    async def stop_robot(self) -> None:
        """Like `ask`, but the request goes out first, even if replies have stopped coming."""
        async with self._lock:
            await self._settle()
            await self._exchange(STOP)
            if self._pending.owes(STOP):  # That may have been an earlier request's reply.
                await self._ask(STOP)

    def halt_robot(self) -> None:
        """Send a stop from any thread, and do not wait for its reply."""
        self._pending.sent(STOP)  # First, as the loop may wake and read the reply at any moment.
        self.link.send_from_thread(_line(STOP))

    async def _ask(self, request: str) -> bytes:
        for _ in range(_MAX_MARKERS + 1):
            if not self._pending.owes(request):
                return await self._exchange(request)
            await self._exchange(self._pending.marker())
        raise DeviceError(f"{self.link.name} is behind with its replies")

    async def _settle(self) -> None:
        """Let a cancelled call finish, as a K-Junior drops what it is sent while it is busy."""
        for line in self.link.unread():
            self._pending.received(line)
        if self._pending and (busy_s := self._busy_until_s - time.monotonic()) > 0:
            with suppress(TimeoutError, DeviceError):
                async with asyncio.timeout(busy_s):
                    while self._pending:
                        self._pending.received(await self.link.receive())

    async def _exchange(self, request: str) -> bytes:
        async with self.link.call():
            self.link.send(_line(request))
            self._pending.sent(request)
            self._busy_until_s = time.monotonic() + _BUSY_S
            while True:
                line = await self.link.receive()
                if self._pending.received(line) == tag_of(request):
                    return line
                if is_refusal(line) and len(self._pending) == 1:
                    raise Refused(f"{self.link.name} refused {request}: {line.decode(errors='replace')}")


def _line(request: str) -> bytes:
    # One terminator only: a K-Junior takes the second byte of CRLF for a bad command.
    return request.encode() + b"\n"

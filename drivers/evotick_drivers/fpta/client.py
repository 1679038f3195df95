"""Talk to a chip on a socket, one round trip at a time."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Self

from evotick_drivers.fpta import protocol
from evotick_drivers.fpta.protocol import Call, Failure, Get, Reply
from evotick_drivers.transport.address import parse_address
from evotick_drivers.transport.link import Link
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.errors import DeviceError
from evotick_runtime.logs import log
from evotick_runtime.safety import check_reading


class FptaClient:
    """After a lost connection or an error, the next exchange restores the configuration and held inputs."""

    def __init__(self, url: str, timeout_s: float = 5.0) -> None:
        address = parse_address(url)
        self._link = Link("chip", address, max_frame_bytes=protocol.MAX_LINE_BYTES, timeout_s=timeout_s)
        self._lock = asyncio.Lock()
        self._ids = itertools.count(1)
        self._program: Call | None = None
        self._programmed_on: int | None = None
        self._held_volts: dict[int, float] = {}

    async def open(self) -> None:
        await self._link.open()

    async def close(self) -> None:
        await self._link.close()

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    async def program(self, config: bytes) -> None:
        """Load 768 bytes, which also resets the chip."""
        async with self._lock:
            self._program, self._programmed_on, self._held_volts = protocol.program_call(config), None, {}
            async with self._call():
                await self._round_trip([self._program])

    async def exchange(self, volts_by_pin: Mapping[int, float], read_pins: Sequence[int]) -> list[float]:
        """Drive some pins, then read others, in one round trip."""
        calls = protocol.pin_calls(volts_by_pin, read_pins)
        async with self._lock, self._call():
            self._held_volts.update(volts_by_pin)
            if self._program is not None and self._programmed_on != self._link.connections:
                log.info("programming the chip again, in case it has restarted")
                calls = [self._program, *protocol.pin_calls(self._held_volts, read_pins)]
            return await self._round_trip(calls) if calls else []

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[None]:
        self._unreadable = b""
        try:
            async with self._link.call():
                yield
        except DeviceError as error:
            if not self._unreadable:
                raise
            raise DeviceError(f"{error}; it sent {self._unreadable[:80]!r}, which is no reply that we know") from None

    async def _round_trip(self, calls: Sequence[Call]) -> list[float]:
        numbered = {next(self._ids): call for call in calls}
        self._link.send(protocol.encode_batch(numbered))
        replies: dict[object, Reply] = {}
        while not replies.keys() >= numbered.keys():
            # Late replies carry earlier ids, and are passed over.
            line = await self._link.receive()
            if not (decoded := protocol.decode_replies(line)):
                self._unreadable = line  # It may be only a greeting, or noise.
            for reply in decoded:
                if reply.id is None and isinstance(reply.error, Failure):  # It could not tell which call it was.
                    raise DeviceError(f"{self._link.name} refused a request: {reply.error.message}")
                if reply.id in numbered:
                    replies[reply.id] = reply
        self._programmed_on = None  # It stays so if a reply is an error.
        volts = [value for number, call in numbered.items() for value in self._result(call, replies[number])]
        self._programmed_on = self._link.connections
        return volts

    def _result(self, call: Call, reply: Reply) -> list[float]:
        if isinstance(reply.error, Failure):
            raise DeviceError(f"{self._link.name} refused `{call.method}`: {reply.error.message}")
        if not isinstance(call.params, Get):
            return []
        if not isinstance(reply.result, list) or len(reply.result) != len(call.params.pins):
            raise DeviceError(f"{self._link.name} answered a read of {call.params.pins} with {reply.result}")
        for pin, volts in zip(call.params.pins, reply.result, strict=True):
            check_reading(f"the chip's pin {pin}, in volts,", volts, 0.0, SUPPLY_V)
        return reply.result

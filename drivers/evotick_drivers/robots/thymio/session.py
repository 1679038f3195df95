"""Find a Thymio on a link, and read and write its memory."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from evotick_drivers.robots.thymio import protocol
from evotick_drivers.robots.thymio.dead_man import TARGETS
from evotick_drivers.robots.thymio.model import GROUND, GROUND_NAMES, NODE_NAME, PROXIMITY, SENSOR_ANGLES_DEG, SPEEDS
from evotick_drivers.robots.thymio.protocol import Description, DescriptionReader, Kind, Message, MessageSplitter
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.link import Link
from evotick_runtime.errors import DeviceError, InputError

REPLY_TIMEOUT_S = 0.2
_FIRST_NODE_S, _OTHER_NODES_S = 1.0, 0.15
_MAX_UNREAD, _MAX_OWED = 1024, 32
_SIZES = {PROXIMITY: len(SENSOR_ANGLES_DEG), GROUND: len(GROUND_NAMES), "event.args": 3}


class Session:
    node: int
    description: Description

    def __init__(self, address: Address) -> None:
        self.link = Link(
            "robot",
            address,
            max_frame_bytes=256,
            timeout_s=REPLY_TIMEOUT_S,
            framer=MessageSplitter,
            max_unread=_MAX_UNREAD,
        )
        self._named_node = address.whole_number("node", 0, 0xFFFF)
        self._lock, self._owed = asyncio.Lock(), 0

    async def identify(self) -> None:
        """With requests that change nothing. Raise `InputError` if it is not one Thymio."""
        async with self._lock:
            self.link.unread()
            self.link.forget_partial_frame()
            node = await self._find_node()
            description = await self._describe(node)
        if description.name != NODE_NAME:
            raise InputError(f"{self.link.name} is a {description.name!r}, and not a Thymio II")
        sizes = _SIZES | dict.fromkeys((*TARGETS, *SPEEDS), 1)
        lacking = [name for name, size in sizes.items() if len(description.variables.get(name, ())) < size]
        if (
            lacking
            or "motor" not in description.events
            or description.first_free + _MAX_OWED >= description.memory_words
        ):
            raise DeviceError(f"{self.link.name} lacks {next(iter(lacking), 'a motor event or free memory')}")
        self.node, self.description = node, description

    def request(self, kind: Kind, *words: int) -> bytes:
        return protocol.encoded(kind, self.node, *words)

    async def read(self, addresses: range, after: bytes = b"") -> Sequence[int]:
        """Send `after` first, in the same packet."""
        async with self._lock, self.link.call():
            # Replies have no number. So each read that is sent while others are owed asks for one more word.
            count, self._owed = len(addresses) + self._owed % _MAX_OWED, self._owed + 1
            if self._owed > 1:
                self.link.forget_partial_frame()
            self.link.unread()
            self.link.send(after + self.request(Kind.READ, addresses.start, count))
            while True:
                words = (await self._next(self.node, Kind.VALUES)).words
                if len(words) == 1 + count and words[0] == addresses.start:
                    self._owed = 0
                    return words[1 : 1 + len(addresses)]

    async def _next(self, node: int | None, *kinds: Kind) -> Message:
        while True:
            message = protocol.decoded(await self.link.receive())
            if message.kind in kinds and node in (None, message.source):
                return message

    async def _find_node(self) -> int:
        """A wireless dongle may reach several robots."""
        async with self.link.call(_FIRST_NODE_S):
            self.link.send(protocol.encoded(Kind.LIST_NODES, protocol.VERSION))
            nodes = {(await self._next(self._named_node, Kind.PRESENT)).source}
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self._named_node is not None else _OTHER_NODES_S):
                while True:
                    nodes.add((await self._next(self._named_node, Kind.PRESENT)).source)
        if len(nodes) > 1:
            raise InputError(f"{self.link.name} reaches several robots; choose one of {sorted(nodes)} with &node=")
        return nodes.pop()

    async def _describe(self, node: int) -> Description:
        reader, kinds = DescriptionReader(), (Kind.DESCRIPTION, Kind.VARIABLE, Kind.EVENT, Kind.FUNCTION)
        self.link.send(protocol.encoded(Kind.DESCRIBE, node, protocol.VERSION))
        for _ in range(_MAX_UNREAD):
            async with self.link.call(_FIRST_NODE_S):
                if description := reader.feed(await self._next(node, *kinds)):
                    return description
        raise DeviceError(f"{self.link.name} never finished describing itself")

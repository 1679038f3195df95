"""Aseba's messages. Every number is a little-endian word of 16 bits. No I/O here."""

import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from evotick_runtime.errors import DeviceError

VERSION = 5
MAX_PAYLOAD_BYTES = 1024
_HEADER = struct.Struct("<3H")
_USER_EVENTS = range(0x100)
_KINDS = (_USER_EVENTS, range(0x9000, 0x9020), range(0xA000, 0xA020))


class Kind(IntEnum):
    """Nothing here writes a robot's flash."""

    DESCRIPTION = 0x9000
    VARIABLE = 0x9001
    EVENT = 0x9002
    FUNCTION = 0x9003
    VALUES = 0x9005
    STATE = 0x900A
    PRESENT = 0x900C
    DESCRIBE_ALL = 0xA000
    LOAD = 0xA001
    RUN = 0xA003
    READ = 0xA00B
    WRITE = 0xA00C
    DESCRIBE = 0xA010
    LIST_NODES = 0xA011


class Message(NamedTuple):
    source: int
    kind: int
    payload: bytes

    @property
    def words(self) -> tuple[int, ...]:
        """Signed."""
        return struct.unpack_from(f"<{len(self.payload) // 2}h", self.payload)


def encoded(kind: int, *parts: int | str, source: int = 0) -> bytes:
    """A text goes as its length in one byte, and then its characters."""
    payload = b"".join(
        bytes([len(part)]) + part.encode() if isinstance(part, str) else (part & 0xFFFF).to_bytes(2, "little")
        for part in parts
    )
    return _HEADER.pack(len(payload), source, kind) + payload


def decoded(frame: bytes) -> Message:
    _, source, kind = _HEADER.unpack_from(frame)
    return Message(source, kind, frame[_HEADER.size :])


class MessageSplitter:
    """The stream has no marks, so after noise this moves on a byte at a time until a header is possible."""

    def __init__(self, _max_frame_bytes: int = 0) -> None:
        self._pending = b""

    def feed(self, chunk: bytes) -> list[bytes | None]:
        pending, start, frames = self._pending + chunk, 0, list[bytes | None]()
        while len(pending) - start >= _HEADER.size:
            length, _, kind = _HEADER.unpack_from(pending, start)
            if length > MAX_PAYLOAD_BYTES or not any(kind in kinds for kinds in _KINDS):
                start += 1
            elif (end := start + _HEADER.size + length) <= len(pending):
                frames.append(pending[start:end])
                start = end
            else:
                break
        self._pending = pending[start:]
        return frames


class Description(NamedTuple):
    """What a robot says of itself."""

    name: str
    memory_words: int
    variables: dict[str, range]
    """The addresses of each."""
    events: list[str]

    @property
    def first_free(self) -> int:
        return max((each.stop for each in self.variables.values()), default=0)

    def messages(self, node: int, bytecode_words: int) -> Iterable[bytes]:
        """As the robot would send it."""
        counts = len(self.variables), len(self.events), 0
        yield encoded(Kind.DESCRIPTION, self.name, VERSION, bytecode_words, 32, self.memory_words, *counts, source=node)
        yield from (encoded(Kind.VARIABLE, len(own), name, source=node) for name, own in self.variables.items())
        yield from (encoded(Kind.EVENT, name, "", source=node) for name in self.events)


class DescriptionReader:
    """A description comes in many messages, and one that is lost or doubled would shift every later address."""

    def __init__(self) -> None:
        self._head: tuple[str, int, Sequence[int]] | None = None
        self._parts: dict[int, list[bytes]] = {}

    def feed(self, message: Message) -> Description | None:
        """Return it once it is whole. Raise `DeviceError` if it is garbled."""
        if message.kind == Kind.DESCRIPTION:
            name, rest = _text(message.payload)
            if len(rest) < 14:
                raise _garbled()
            memory_words, *counts = struct.unpack_from("<6x4H", rest)
            self._head, self._parts = (
                (name, memory_words, counts),
                {Kind.VARIABLE: [], Kind.EVENT: [], Kind.FUNCTION: []},
            )
        elif message.kind in self._parts:
            self._parts[message.kind].append(message.payload)
        if self._head is None or [*map(len, self._parts.values())] != [*self._head[2]]:
            return None
        sizes = [(_text(each[2:])[0], int.from_bytes(each[:2], "little")) for each in self._parts[Kind.VARIABLE]]
        description = Description(
            *self._head[:2], laid_out(sizes), [_text(each)[0] for each in self._parts[Kind.EVENT]]
        )
        if description.first_free > description.memory_words:
            raise _garbled()
        return description


def laid_out(sizes: Iterable[tuple[str, int]]) -> dict[str, range]:
    """Variables follow each other in memory. Some have no name, and only take up room."""
    variables, address = {}, 0
    for name, size in sizes:
        variables[name or f"_{address}"] = range(address, address := address + size)
    return variables


def _text(payload: bytes) -> tuple[str, bytes]:
    """Also return what follows it."""
    if not payload or len(text := payload[1 : 1 + payload[0]]) < payload[0] or not text.isascii():
        raise _garbled()
    return text.decode(), payload[1 + len(text) :]


def _garbled() -> DeviceError:
    return DeviceError("the robot's description of itself is garbled")

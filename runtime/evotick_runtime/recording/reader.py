"""Reading a recording, up to wherever it was cut."""

import math
import os
import struct
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from zstandard import ZstdError

from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.recording import layout
from evotick_runtime.recording.records import topic_messages
from evotick_runtime.telemetry.schema import VERSION, Dropped, End, Start

_DAMAGE = (McapError, ZstdError, struct.error, ValueError, KeyError, TypeError, RecursionError, OverflowError)


class _Versioned(msgspec.Struct):
    version: int


class Recording:
    """Iterate over it for its ticks, as often as you like. They are read one at a time.

    `truncated`, `ending` and `dropped_ticks` are known once an iteration has reached the end.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.info = self._read_info()
        self.truncated = False
        self.ending: str | None = None
        self.dropped_ticks = 0

    def __iter__(self) -> Generator[Tick, None, None]:
        count = 0
        try:
            for tick in self._ticks():
                yield tick
                count += 1
        except EndOfFile:
            self.truncated = True
        except _DAMAGE as error:
            raise InputError(
                f"{self.path} is damaged, as found after {count} ticks: {error}. Use another copy"
            ) from None

    def _ticks(self) -> Iterator[Tick]:
        jpeg, dropped = None, 0
        for topic, data in self._messages():
            if topic == layout.TICK:
                yield self._checked(layout.decode_tick(data).to_tick(jpeg))
                jpeg = None
            elif topic == layout.CAMERA:
                jpeg = msgspec.json.decode(data, type=layout.Image).data
            elif topic == layout.DROPPED:
                self.dropped_ticks = dropped = dropped + msgspec.json.decode(data, type=Dropped).ticks
            elif topic == layout.END:
                self.ending = msgspec.json.decode(data, type=End).ending

    def _checked(self, tick: Tick) -> Tick:
        if not all(math.isfinite(tick.command.get(channel.name, math.nan)) for channel in self.info.commands):
            raise ValueError("a tick lacks a command")
        return tick

    def _messages(self) -> Generator[tuple[str, bytes], None, None]:
        try:
            with self.path.open("rb") as file:
                yield from topic_messages(file)
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}. Check the path") from None

    def _read_info(self) -> RunInfo:
        try:
            with closing(self._messages()) as messages:
                return _decode_start(self.path, *next(messages, ("", b""))).to_info()
        except InputError:
            raise
        except InvalidMagic:
            raise InputError(f"{self.path} is not an MCAP file; make one with `evotick run --record`") from None
        except EndOfFile:
            raise InputError(f"{self.path} ends before its first message; record the run again") from None
        except _DAMAGE as error:
            raise InputError(f"{self.path} cannot be read as a recording: {error}. Use another copy") from None


def _decode_start(path: Path, topic: str, data: bytes) -> Start:
    if topic != layout.START:
        raise InputError(f"{path} was not recorded by evotick; make a recording with `evotick run --record`")
    version = msgspec.json.decode(data, type=_Versioned).version
    if version != VERSION:
        raise InputError(f"{path} has format version {version} and this evotick reads {VERSION}; upgrade it")
    start = msgspec.json.decode(data, type=Start)
    if not 0 < start.rate_hz < math.inf:
        raise ValueError(f"its rate is {start.rate_hz} Hz")
    return start

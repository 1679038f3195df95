"""MCAP messages from a file that may be cut short, damaged or hostile, in bounded memory."""

from collections.abc import Iterator
from typing import IO, cast

import zstandard
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Chunk, McapRecord, Message
from mcap.stream_reader import StreamReader, breakup_chunk

from evotick_runtime.recording.layout import MAX_RECORD_BYTES


class _ExactReads:
    """The library believes the lengths in a file, and takes a short read for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        _check_size(size)
        data = self._file.read(size)
        if len(data) < size:
            raise EndOfFile
        return data


def topic_messages(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield each message's topic and data in file order. Raise `EndOfFile` where a cut file ends."""
    topics: dict[int, str] = {}
    for record in _records(file):
        if isinstance(record, Channel):
            topics[record.id] = record.topic
        elif isinstance(record, Message):
            if record.channel_id not in topics:
                raise ValueError("a message has no topic")
            yield topics[record.channel_id], record.data


def _records(file: IO[bytes]) -> Iterator[McapRecord]:
    stream = cast(IO[bytes], _ExactReads(file))
    reader = StreamReader(stream, emit_chunks=True, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
    for record in reader.records:
        if isinstance(record, Chunk):
            _check_chunk(record)
            yield from breakup_chunk(record, validate_crc=True)
        else:
            yield record


def _check_chunk(chunk: Chunk) -> None:
    if chunk.compression not in ("", "zstd"):
        raise ValueError("only zstd compression is read")
    _check_size(chunk.uncompressed_size)
    if chunk.compression:
        _check_size(max(0, zstandard.frame_content_size(chunk.data)))


def _check_size(size: int) -> None:
    if not 0 <= size <= MAX_RECORD_BYTES:
        raise ValueError(f"a record claims {size} bytes and the limit is {MAX_RECORD_BYTES}")

"""An MCAP file that survives a killed process, and is compressed and indexed once it is finished.

No one layout does both: a chunk is lost whole in a crash, and chunks that are small enough not to matter compress
badly and fill the memory with their index. So the file itself has no chunks while the run lasts. A copy with chunks
grows beside it, under no name, and takes its place at the end.
"""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcap.writer import IndexType, Writer

from evotick_runtime.logs import log
from evotick_runtime.output import WriteError, atomic_file, create_journal
from evotick_runtime.recording.layout import START


class Message(NamedTuple):
    topic: str
    time_ns: int
    data: bytes
    schema: tuple[str, bytes] | None = None
    """Its name and its JSON Schema, with a topic's first message."""


class _Layout:
    def __init__(self, file: IO[bytes], **options: Any) -> None:
        self.file, self._channel_ids = file, dict[str, int]()
        self._writer = Writer(file, enable_data_crcs=True, **options)
        self._writer.start()

    def write(self, messages: Sequence[Message]) -> None:
        for topic, time_ns, data, schema in messages:
            if schema is not None:
                schema_id = self._writer.register_schema(schema[0], "jsonschema", schema[1])
                self._channel_ids[topic] = self._writer.register_channel(topic, "json", schema_id)
            self._writer.add_message(self._channel_ids[topic], time_ns, data, time_ns)
            if topic == START:  # In a chunk of its own, it is read quickly, and outlives a cut in the next.
                self._writer.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]
        self.file.flush()


class McapFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Indexes of what we never write would leave empty groups in the summary, which checkers refuse.
        self._journal = _Layout(create_journal(path), use_chunking=False, index_types=IndexType.NONE)
        spare = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
        self._indexed = _Layout(spare, index_types=IndexType.CHUNK | IndexType.MESSAGE)

    def write(self, messages: Sequence[Message]) -> None:
        self._journal.write(messages)
        self._journal.file.flush()  # What the operating system has been given outlives a killed process.
        self._indexed.write(messages)

    def finish(self) -> None:
        self._journal.finish()
        os.fsync(self._journal.file.fileno())
        self._journal.file.close()
        try:
            with atomic_file(self._path) as file:
                self._indexed.finish()
                self._indexed.file.seek(0)
                shutil.copyfileobj(self._indexed.file, file)
        except WriteError as error:
            log.warning("the recording is whole, but has no index", cause=str(error))

    def close(self) -> None:
        for layout in (self._indexed, self._journal):
            with suppress(OSError):  # Closing tries a failed write again.
                layout.file.close()

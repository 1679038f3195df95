"""Cut a byte stream into lines. No I/O here."""

import re

_LINE_END = re.compile(rb"[\r\n]")


class LineSplitter:
    """Ends a line at CR or at LF. However the stream is cut into chunks, the lines are the same."""

    def __init__(self, max_line_bytes: int) -> None:
        self._max_line_bytes = max_line_bytes
        self._pending = b""

    def feed(self, chunk: bytes) -> list[bytes | None]:
        """Return the lines that `chunk` completes, empty ones too. `None` stands for one over the limit."""
        *lines, pending = _LINE_END.split(self._pending + chunk)
        self._pending = pending[: self._max_line_bytes + 1]
        return [line if len(line) <= self._max_line_bytes else None for line in lines]

    def clear(self) -> None:
        self._pending = b""

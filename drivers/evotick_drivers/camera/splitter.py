"""Cut whole JPEG images out of a byte stream. No I/O here.

Cameras disagree about multipart boundaries and lengths, and some send neither. All of them send JPEG, so
this follows the image's own markers, and hands it over the moment that it ends.
"""

import re

MAX_FRAME_BYTES = 4 * 1024 * 1024

_START = b"\xff\xd8\xff"
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN, _FILL = 0xD8, 0xD9, 0xDA, 0xFF
# Inside a scan, FF is followed only by a stuffed zero, a restart marker or fill.
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_PADDING = re.compile(rb"\x00+")


class FrameSplitter:
    def __init__(self, max_frame_bytes: int = MAX_FRAME_BYTES) -> None:
        self._max_frame_bytes = max_frame_bytes
        self._buffer = bytearray()
        self._position = 0
        """How far the image at the start of the buffer has been followed; 0 between images."""
        self._in_scan = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """Return the images that `chunk` completes. Cut-off and oversized ones are passed over."""
        self._buffer += chunk
        frames: list[bytes] = []
        while self._step(frames):
            pass
        return frames

    def _step(self, frames: list[bytes]) -> bool:
        """Move on through the buffer, or return `False` if that needs more bytes."""
        if self._position == 0:
            return self._find_start()
        if self._position + 2 > self._max_frame_bytes:
            return self._restart_at(2)
        return self._pass_scan() if self._in_scan else self._pass_marker(frames)

    def _find_start(self) -> bool:
        start = self._buffer.find(_START)
        if start < 0:
            del self._buffer[: 1 - len(_START)]
            return False
        del self._buffer[:start]
        self._position = 2
        return True

    def _pass_scan(self) -> bool:
        end = _END_OF_SCAN.search(self._buffer, self._position)
        self._in_scan = end is None
        self._position = end.start() if end else max(self._position, len(self._buffer) - 1)
        return end is not None or self._position + 2 > self._max_frame_bytes

    def _pass_marker(self, frames: list[bytes]) -> bool:
        head = self._buffer[self._position : self._position + 4]
        if len(head) < 2:
            return False
        if padding := _PADDING.match(self._buffer, self._position):
            del self._buffer[self._position : padding.end()]  # The decoder would take it for damage.
            return True
        if head[0] != 0xFF or head[1] == _START_OF_IMAGE:
            return self._restart_at(2)  # The image was cut off, and the next may have begun within it.
        if head[1] == _END_OF_IMAGE:
            frames.append(bytes(self._buffer[: self._position + 2]))
            return self._restart_at(self._position + 2)
        if head[1] == _FILL:
            self._position += 1
        elif len(head) < 4:
            return False
        else:
            self._position += 2 + int.from_bytes(head[2:])
            self._in_scan = head[1] == _START_OF_SCAN
        return True

    def _restart_at(self, offset: int) -> bool:
        del self._buffer[:offset]
        self._position, self._in_scan = 0, False
        return True

"""One buffer for all viewers, so that a publisher's work and memory do not depend on who is watching."""

import threading
from collections import deque
from itertools import islice
from typing import NamedTuple


class Unread(NamedTuple):
    messages: list[bytes]
    missed: int
    position: int
    """What to pass to the next `read`."""


class Feed:
    """The newest encoded messages of one kind. Each reader keeps its own position. Thread-safe."""

    def __init__(self, capacity: int | None) -> None:
        self._kept: deque[bytes] = deque(maxlen=capacity)
        self._lock = threading.Lock()
        self.published = 0

    def append(self, message: bytes) -> None:
        with self._lock:
            self._kept.append(message)
            self.published += 1

    def read(self, position: int | None) -> Unread:
        """Return what came after `position`. A new reader passes None and gets all that is kept."""
        with self._lock:
            behind = len(self._kept) if position is None else self.published - position
            # A reader that has fallen off the end skips to the present, or it would lag for ever.
            count = behind if behind <= len(self._kept) else 1
            newest_first = list(islice(reversed(self._kept), count))
            return Unread(newest_first[::-1], behind - count, self.published)

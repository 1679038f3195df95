"""A thread that stops the body when the event loop no longer can."""

import math
import threading
import time
from collections.abc import Callable

from evotick_runtime.logs import log


class Watchdog:
    """Calls `halt` once, from its own thread, if `hold_s` passes between `renew` and the next call."""

    def __init__(self, halt: Callable[[], None], hold_s: float) -> None:
        self._halt = halt
        self._hold_s = hold_s
        self._deadline_s = math.inf
        self._tripped = False
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="evotick-watchdog", daemon=True).start()

    def renew(self) -> None:
        self._deadline_s = time.monotonic() + self._hold_s

    def rest(self) -> None:
        """The body is known to be safe, so there is nothing to watch."""
        self._deadline_s = math.inf

    def take_trip(self) -> bool:
        """Return whether the body was halted since the last call."""
        if not self._tripped:
            return False
        self._tripped = False
        return True

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        # A new deadline is always `hold_s` away, so waking that often cannot miss one.
        while not self._closed.wait(min(self._hold_s, self._deadline_s - time.monotonic())):
            if time.monotonic() >= self._deadline_s:
                self._trip()

    def _trip(self) -> None:
        self.rest()
        self._tripped = True
        try:
            self._halt()
        except Exception as error:
            log.error("the loop is blocked and the body could not be stopped", cause=repr(error))
        else:
            log.warning("the loop is blocked, so the body was stopped")

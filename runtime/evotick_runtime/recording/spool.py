"""Messages that are written from their own thread, so that a slow disk holds up nobody."""

import errno
import threading
import time
from collections import deque
from collections.abc import Callable

from evotick_runtime.recording.mcap_file import McapFile, Message

_BATCH_S = 0.05
_STARVED_BYTES = 2**20
_YIELD_S = 0.0001
CLOSE_TIMEOUT_S = 20.0


class Spool:
    """Takes messages at once and writes them soon after. The caller bounds `backlog_bytes`."""

    def __init__(self, file: McapFile, on_error: Callable[[OSError], None]) -> None:
        self._file = file
        self._on_error = on_error
        self._pending: deque[Message] = deque()
        self._accepted_bytes = 0
        self._written_bytes = 0
        self._work = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="evotick-recording", daemon=True)
        self._thread.start()

    @property
    def backlog_bytes(self) -> int:
        return self._accepted_bytes - self._written_bytes

    def add(self, message: Message) -> None:
        self._pending.append(message)
        self._accepted_bytes += len(message.data)
        self._work.set()
        if self.backlog_bytes > _STARVED_BYTES:
            # A loop in virtual time never waits, and takes the GIL back before our thread can get it.
            time.sleep(_YIELD_S)

    def close(self) -> None:
        """Wait until everything is on the disk, or writing has failed."""
        self._closing.set()
        self._work.set()
        self._thread.join(CLOSE_TIMEOUT_S)
        if self._thread.is_alive():
            self._on_error(OSError(errno.ETIMEDOUT, f"the disk did not finish in {CLOSE_TIMEOUT_S:g} s"))

    def _run(self) -> None:
        try:
            while not self._closing.wait(_BATCH_S):
                self._work.wait()
                self._work.clear()
                self._write_pending()
            self._write_pending()
            self._file.finish()
        except OSError as error:
            self._on_error(error)
        finally:
            self._file.close()

    def _write_pending(self) -> None:
        messages = [self._pending.popleft() for _ in range(len(self._pending))]
        self._file.write(messages)
        self._written_bytes += sum(len(message.data) for message in messages)

"""Helper processes that know when their parent has gone, on any platform: their stdin ends."""

import asyncio
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, cast

from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.process.pickling import pickled


class Child:
    """Runs a module that reads its arguments from stdin and reports in lines of JSON on stdout.

    Unlike `multiprocessing`, this never runs the user's script a second time.
    """

    def __init__(self, name: str, module: str, arguments: Any, *, quiet: bool = False) -> None:
        self._name = name
        self._first_report: Future[bytes] = Future()
        self._first_report.set_running_or_notify_cancel()
        self._newest_report = b"{}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            # Out of the terminal's reach, so that it is still there while Ctrl-C is being handled.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stdin = cast(IO[bytes], self._process.stdin)
        self._listener = threading.Thread(target=self._listen, name=f"evotick-{name}", daemon=True)
        self._listener.start()
        self.send(json.dumps([sys.path, pickled(arguments).hex()]).encode() + b"\n")

    async def ready(self) -> dict[str, Any]:
        """Wait for the first report, and raise the error that it holds, if any."""
        line = await asyncio.wrap_future(self._first_report)
        if not line:
            raise DeviceError(f"the {self._name} process ended before it was ready")
        first: dict[str, Any] = json.loads(line)
        if "error" in first:
            raise InputError(first["error"])
        return first

    def newest(self) -> dict[str, Any]:
        """Return the latest report after the first. Never waits."""
        return cast(dict[str, Any], json.loads(self._newest_report))

    def send(self, message: bytes) -> None:
        try:
            self._stdin.write(message)
            self._stdin.flush()
        except OSError:
            raise DeviceError(f"the {self._name} process has ended") from None

    def release(self) -> None:
        """Leave the child to end by itself, as it would if this process had died."""
        with suppress(OSError):
            self._stdin.close()

    def kill(self) -> None:
        self._process.kill()
        self.release()
        self._listener.join(timeout=2.0)

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as reports:
            self._first_report.set_result(reports.readline())
            for line in reports:
                if line.endswith(b"\n"):
                    self._newest_report = line
        self._process.wait()


def read_arguments() -> Any:
    """In the child: return what the parent asked for."""
    path, content = json.loads(sys.stdin.buffer.readline() or sys.exit())
    sys.path += path  # For the user's own modules.
    return pickle.loads(bytes.fromhex(content))


def read_from_parent() -> bytes:
    """In the child: wait for the parent's next byte. Empty means that the parent has gone."""
    return os.read(sys.stdin.fileno(), 1)  # Unbuffered, so a thread that waits here cannot hold up an exit.


def report(message: Mapping[str, Any]) -> None:
    """In the child: send the parent a report, if it is still there."""
    with suppress(OSError):
        print(json.dumps(message), flush=True)

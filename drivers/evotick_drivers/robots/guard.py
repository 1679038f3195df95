"""A second process that stops a robot with no dead-man timer when the first one dies or freezes."""

import asyncio
import queue
import signal
import threading
import time
from contextlib import suppress

from evotick_drivers.robots.driver import Driver
from evotick_drivers.transport.address import Address
from evotick_runtime.errors import DeviceError
from evotick_runtime.process.subprocesses import Child, read_arguments, read_from_parent, report

ORPHAN_S = 30.0
"""How long the guard goes on trying to reach the robot once its parent has gone."""
_GRACE_S = 0.2  # The parent's own watchdog already has a connection, so it goes first.
_ATTEMPT_S = 10.0
_DRIVING, _AT_REST = b"+", b"0"


class Guard:
    """The parent's side."""

    def __init__(self, driver: Driver, address: Address, hold_s: float) -> None:
        self._child = Child("guard", __name__, (driver, address, hold_s + _GRACE_S), quiet=True)
        self._is_driving = False

    async def ready(self) -> None:
        await self._child.ready()

    def driving(self) -> None:
        """Call before each command that moves the robot. Raises if the guard is not there to hear it."""
        self._child.send(_DRIVING)
        self._is_driving = True

    def at_rest(self) -> None:
        self._is_driving = False
        with suppress(DeviceError):
            self._child.send(_AT_REST)

    def dismiss(self) -> None:
        """End the guard, unless a stop was never confirmed: then it stays to keep trying."""
        if self._is_driving:
            self._child.release()
        else:
            self._child.kill()


def _keep_guard(driver: Driver, address: Address, patience_s: float) -> None:
    news: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_relay_stdin, args=(news,), daemon=True).start()
    with suppress(DeviceError):  # The stop itself will try again.
        asyncio.run(driver.prepare_to_stop(address))
    report({})
    driving = False
    while True:
        try:
            message = news.get(timeout=patience_s if driving else None)
        except queue.Empty:
            driving = not _has_stopped(driver, address)
            continue
        if not message:
            break
        driving = message == _DRIVING
    give_up_s = time.monotonic() + ORPHAN_S
    while driving and not _has_stopped(driver, address) and time.monotonic() < give_up_s:
        time.sleep(0.1)


def _relay_stdin(news: queue.SimpleQueue[bytes]) -> None:
    while message := read_from_parent():
        news.put(message)
    news.put(b"")


def _has_stopped(driver: Driver, address: Address) -> bool:
    try:
        asyncio.run(asyncio.wait_for(driver.stop(address), _ATTEMPT_S))
    except Exception:  # Whatever goes wrong in a driver, the guard must stay to try again.
        return False
    return True


if __name__ == "__main__":
    # Whatever ends all of a user's processes must not take the guard first. It ends with its parent.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _keep_guard(*read_arguments())

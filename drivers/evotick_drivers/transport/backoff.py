"""Trying again: how soon, and for how long."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from evotick_runtime.errors import DeviceError

Result = TypeVar("Result")

HANDSHAKE_S = 3.0
"""How long a device that has accepted the connection is given to answer properly."""
FIRST_DELAY_S = 0.05
# Short, because a robot that has no dead-man is still driving while we wait.
LONGEST_DELAY_S = 0.5


class Backoff:
    def __init__(self) -> None:
        self._delay_s = FIRST_DELAY_S

    def next_delay_s(self) -> float:
        delay_s, self._delay_s = self._delay_s, min(2 * self._delay_s, LONGEST_DELAY_S)
        return delay_s

    def reset(self) -> None:
        """Call on a real answer. A server that only accepts and hangs up has not earned it."""
        self._delay_s = FIRST_DELAY_S


async def keep_trying(
    call: Callable[[], Awaitable[Result]], for_s: float, final: tuple[type[DeviceError], ...] = ()
) -> Result:
    """Repeat a call until it works, its time is up, or it fails in a way that is `final`."""
    give_up_s = time.monotonic() + for_s
    while True:
        try:
            return await call()
        except DeviceError as error:
            if isinstance(error, final) or time.monotonic() >= give_up_s:
                raise
        await asyncio.sleep(0.02)


async def first_answer(
    call: Callable[[], Awaitable[object]],
    advice: str,
    for_s: float = HANDSHAKE_S,
    final: tuple[type[DeviceError], ...] = (),
) -> None:
    """Try a device that has just been reached. If it never answers properly, the error carries the advice."""
    try:
        await keep_trying(call, for_s, final)
    except DeviceError as error:
        error.add_note(advice)
        raise

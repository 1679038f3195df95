"""Make sure of a device once for each connection."""

import asyncio
from collections.abc import Awaitable, Callable

from evotick_drivers.transport.link import Link
from evotick_runtime.errors import DeviceError
from evotick_runtime.process.stopping import cancel_all


class Handshake:
    """While a link was down, its device may have restarted, or another may have taken its address.

    A handshake may take longer than a tick allows, so it goes on when its caller gives up.
    """

    def __init__(self, link: Link, shake: Callable[[], Awaitable[None]]) -> None:
        self._link, self._shake = link, shake
        self._task: asyncio.Task[None] | None = None
        self._done_on: int | None = None

    @property
    def is_done(self) -> bool:
        return self._done_on == self._link.connections

    async def ensure(self) -> None:
        await self._link.reconnect()
        if self.is_done:
            return
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())
            self._task.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._task)

    def check(self) -> None:
        """Raise `DeviceError` if the link has connected again since `ensure`."""
        if not self.is_done:
            raise DeviceError(f"{self._link.name} has only just been reached again")

    def forget(self) -> None:
        self._done_on = None

    async def close(self) -> None:
        await cancel_all(*filter(None, [self._task]))

    async def _run(self) -> None:
        connection = self._link.connections
        await self._shake()
        self._done_on = connection

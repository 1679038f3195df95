"""Asking a run to end, and clean-up that nothing can cut short."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from evotick_runtime.errors import DeviceError, EvotickError


class StopRequest:
    """Ends a run in good order. `request` may be called from any thread or a signal handler."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self._scopes: dict[asyncio.Timeout, asyncio.AbstractEventLoop] = {}

    def request(self, reason: str = "stopped") -> None:
        if self.reason is None:
            self.reason = reason
            for scope, loop in list(self._scopes.items()):
                with suppress(RuntimeError):  # The loop has closed, so the run is over.
                    loop.call_soon_threadsafe(self._interrupt, scope)

    @asynccontextmanager
    async def interrupting(self) -> AsyncIterator[None]:
        """Leave the block quietly, at its next `await`, once a stop is requested."""
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._scopes[scope] = asyncio.get_running_loop()
                if self.reason is not None:
                    self._interrupt(scope)
                yield
        except TimeoutError:
            if not scope.expired():
                raise
        finally:
            self._scopes.pop(scope, None)

    def _interrupt(self, scope: asyncio.Timeout) -> None:
        if scope in self._scopes and not scope.expired():
            scope.reschedule(0)


async def despite_cancellation(work: Coroutine[Any, Any, None]) -> None:
    """Finish `work` even if this task is cancelled meanwhile, and only then pass the cancellation on."""
    task = asyncio.create_task(work)
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    task.result()
    if cancellation is not None:
        raise cancellation


async def attempt(what: str, step: Awaitable[None], timeout_s: float) -> list[str]:
    """Run one step of a clean-up, and return what went wrong instead of raising it."""
    try:
        async with asyncio.timeout(timeout_s):
            await step
    except TimeoutError:
        return [f"could not {what} within {timeout_s:g} s"]
    except Exception as error:
        return [f"could not {what}: {error if isinstance(error, EvotickError) else repr(error)}"]
    return []


def raise_problems(problems: Sequence[str]) -> None:
    if problems:
        raise DeviceError("; ".join(problems))


async def cancel_all(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks and wait for them. An error that ended one earlier is raised here."""
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome

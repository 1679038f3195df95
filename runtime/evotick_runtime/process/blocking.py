"""Call a coroutine from ordinary code, even where an event loop is already running, as in a notebook."""

import asyncio
import functools
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar

from evotick_runtime.process.signals import catching_signals

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def run_blocking(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Return the coroutine's result. An interrupt cancels it, waits for its clean-up and is then raised."""
    job = _Job(coroutine)
    with catching_signals(lambda _name: job.cancel(), takes_charge=True) as listener:
        if _loop_is_running():
            job.run_in_thread()
        else:
            job.run()
    error = job.outcome.exception()
    if error is None or isinstance(error, asyncio.CancelledError):
        listener.raise_if_caught()
    return job.outcome.result()


def blocking(function: Callable[Arguments, Coroutine[Any, Any, Result]]) -> Callable[Arguments, Result]:
    """Return the ordinary twin of an async function, with the same arguments and help."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return run_blocking(function(*args, **kwargs))

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


class _Job(Generic[Result]):
    """A coroutine on an event loop of its own."""

    def __init__(self, coroutine: Coroutine[Any, Any, Result]) -> None:
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(coroutine)
        self.outcome: Future[Result] = Future()

    def cancel(self) -> None:
        with suppress(RuntimeError):  # The loop has closed, so there is nothing left to cancel.
            self._loop.call_soon_threadsafe(self._task.cancel)

    def run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop):
                result = self._loop.run_until_complete(self._task)
        except BaseException as error:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(result)

    def run_in_thread(self) -> None:
        finished = threading.Event()
        self.outcome.add_done_callback(lambda _outcome: finished.set())
        threading.Thread(target=self.run, name="evotick-loop", daemon=True).start()
        try:
            while not finished.wait(0.1):  # On Windows, an endless wait is deaf to Ctrl-C.
                pass
        except BaseException:  # Raised by a signal handler that is not ours, or by a repeated interrupt.
            self.cancel()
            finished.wait(5.0)
            raise

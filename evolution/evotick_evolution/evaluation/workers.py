"""Share jobs between this process and spawned ones, which join in once they have warmed up."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from evotick_runtime.errors import InputError
from evotick_runtime.logs import log

Result = TypeVar("Result")

MAX_WORKERS = 1024
_IDLE_EXIT_S = 10


def worker_count(asked: int | None) -> int:
    if asked is not None and not 1 <= asked <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {asked}")
    import loky  # Late, because a live run needs no workers and must start quickly.

    return asked or int(loky.cpu_count())


def worker_options() -> dict[str, Any]:
    """For a loky executor whose workers leave Ctrl-C to this process, and end when it does."""
    return {"timeout": _IDLE_EXIT_S, "initializer": _follow_parent, "initargs": (_lifeline()[0],)}


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is written to. Only this process has the writing end, so it closes when this one dies."""
    return multiprocessing.Pipe(duplex=False)


def _follow_parent(lifeline: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


class Workers:
    """loky rather than multiprocessing: it can send a notebook's functions and needs no `__main__` guard."""

    def __init__(self, count: int | None = None) -> None:
        self._count = worker_count(count)
        self._processes: dict[Any, Future[Any]] = {}
        self._dispatchers = ThreadPoolExecutor(self._count, "evotick-courier")

    def map(self, function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
        waiting, results = deque(enumerate(jobs)), dict[int, Result]()

        def work_through(call: Callable[..., Result]) -> None:
            while True:
                try:
                    index, job = waiting.popleft()
                except IndexError:
                    return
                results[index] = call(*job)

        def dispatch(process: Any) -> None:
            try:
                work_through(lambda *job: process.submit(function, *job).result())
            except Exception as error:
                # The job runs here instead, so a real error is raised from this process.
                log.warning("going on without a worker", cause=str(error).partition("\n")[0])
                self._processes[process] = Future()

        self._spawn(min(self._count, len(jobs)) - 1, function, jobs[0])
        ready = [process for process, first_job in self._processes.items() if first_job.done()]
        dispatches = [self._dispatchers.submit(dispatch, process) for process in ready[: len(jobs) - 1]]
        try:
            work_through(function)
        finally:
            waiting.clear()
        for each in dispatches:
            each.result()
        return [results[index] if index in results else function(*job) for index, job in enumerate(jobs)]

    def _spawn(self, wanted: int, function: Callable[..., Any], job: tuple[Any, ...]) -> None:
        import loky

        while len(self._processes) < wanted:
            process = loky.ProcessPoolExecutor(1, **worker_options())
            self._processes[process] = process.submit(function, *job)

    def close(self) -> None:
        for process in self._processes:
            process.shutdown(kill_workers=True)
        self._dispatchers.shutdown()

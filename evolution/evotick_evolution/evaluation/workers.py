"""Share jobs between this process and spawned ones, which join in once they have warmed up."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple, TypeVar

from evotick_runtime.errors import InputError
from evotick_runtime.logs import log
from evotick_runtime.process.pickling import Portable

Result = TypeVar("Result")

MAX_WORKERS = 1024
_IDLE_EXIT_S = 10
_ONE_WRITE_BYTES = 15_000
"""multiprocessing writes a message of up to 16 KiB in one piece."""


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


def sent_safely(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call this in a worker. A long result goes by a file, as loky waits for ever for the rest of a message
    whose sender was killed.
    """
    return _Sent(pickle.dumps(function(*arguments)))


class _Sent(NamedTuple):
    content: bytes

    def __reduce__(self) -> Any:
        if len(self.content) <= _ONE_WRITE_BYTES:
            return pickle.loads, (self.content,)
        with NamedTemporaryFile(prefix="evotick-", delete=False) as file:
            file.write(self.content)
        return _collected, (Path(file.name),)


def _collected(path: Path) -> Any:
    try:
        return pickle.loads(path.read_bytes())
    finally:
        path.unlink()


class Workers:
    """loky rather than multiprocessing: it can send a notebook's functions and needs no `__main__` guard."""

    def __init__(self, count: int | None = None) -> None:
        self._count = worker_count(count)
        self._processes: dict[Any, Future[Any]] = {}
        self._dispatchers = ThreadPoolExecutor(self._count, "evotick-dispatcher")

    def map(self, function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
        waiting, results = deque(enumerate(jobs)), dict[int, Result]()
        portable = Portable(function)

        def work_through(call: Callable[..., Result]) -> None:
            while True:
                try:
                    index, job = waiting.popleft()
                except IndexError:
                    return
                results[index] = call(*job)

        def dispatch(process: Any) -> None:
            try:
                work_through(lambda *job: process.submit(sent_safely, portable, *job).result())
            except Exception as error:
                # The job runs here instead, so a real error is raised from this process.
                log.warning("going on without a worker", cause=str(error).partition("\n")[0])
                self._processes[process] = Future()

        self._spawn(min(self._count, len(jobs)) - 1, portable, jobs[0])
        ready = [process for process, first_job in self._processes.items() if first_job.done()]
        dispatches = [self._dispatchers.submit(dispatch, process) for process in ready[: len(jobs) - 1]]
        try:
            work_through(function)
        finally:
            waiting.clear()
        for each in dispatches:
            each.result()
        return [results[index] if index in results else function(*job) for index, job in enumerate(jobs)]

    def _spawn(self, wanted: int, portable: Portable, job: tuple[Any, ...]) -> None:
        import loky

        while len(self._processes) < wanted:
            process = loky.ProcessPoolExecutor(1, **worker_options())
            self._processes[process] = process.submit(sent_safely, portable, *job)

    def close(self) -> None:
        for process in self._processes:
            process.shutdown(kill_workers=True)
        self._dispatchers.shutdown()

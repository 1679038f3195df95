"""Where a study's jobs run: here, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import loky

from evotick_evolution.evaluation.workers import sent_safely, worker_count, worker_options
from evotick_evolution.studies.jobs import Chunk, Job, work_on
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.logs import log
from evotick_runtime.process.pickling import Portable

_CONNECT_S = 10


class Pool(NamedTuple):
    submit: Callable[[Job], "Future[Chunk]"]
    room: Callable[[], int]
    """How many jobs to keep in hand, so that no worker waits for its next."""


@contextmanager
def local_pool(workers: int | None) -> Iterator[Pool]:
    count, executors = worker_count(workers), list[Any]()

    def submit(job: Job) -> "Future[Chunk]":
        # This gives a new executor if a killed worker has broken the last.
        executors[:] = [loky.get_reusable_executor(count, **worker_options())]
        future: Future[Chunk] = executors[0].submit(sent_safely, Portable(partial(work_on, job)))
        return future

    try:
        yield Pool(submit, lambda: 2 * count)
    finally:
        for executor in executors:
            executor.shutdown(kill_workers=True)


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    if "@" in address:
        raise InputError("a scheduler's address takes no login; write it like tcp://host:8786")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs Dask; install evotick with its extra, `evotick[cluster]`") from None
    log.warning("connecting to the scheduler", address=address, patience_s=_CONNECT_S)
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except ValueError:
        raise InputError(f"{address!r} is not a scheduler's address, like tcp://host:8786") from None
    except OSError as error:
        raise DeviceError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        executor = client.get_executor(pure=False)
        had_workers = True

        def room() -> int:
            nonlocal had_workers
            threads = sum(client.nthreads().values())
            if had_workers and not threads:
                log.warning("the scheduler has no workers, so the study waits for one to join")
            had_workers = bool(threads)
            return int(2 * max(threads, 2))

        yield Pool(lambda job: executor.submit(Portable(partial(work_on, job))), room)

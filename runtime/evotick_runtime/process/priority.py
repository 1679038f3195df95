"""Real-time scheduling for the thread that runs the ticks."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evotick_runtime.errors import InputError


@contextmanager
def realtime_priority() -> Iterator[None]:
    if sys.platform != "linux":
        raise InputError("real-time priority needs Linux; run without it")
    policy, parameters = os.sched_getscheduler(0), os.sched_getparam(0)
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    except PermissionError:
        raise InputError(
            "real-time priority was refused; give your user an rtprio limit of 1 or more "
            "in /etc/security/limits.conf, or run without it"
        ) from None
    try:
        yield
    finally:
        # Only a privileged process may clear the flag again.
        os.sched_setscheduler(0, policy | os.SCHED_RESET_ON_FORK, parameters)

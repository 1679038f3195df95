"""Aseba and DDS listen on every interface, so whatever uses them gets a network of its own."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager

_CLONE_NEWNET = 0x40000000


@contextmanager
def own_network():
    """This thread, and every thread and process that it starts, has only loopback. It takes root on Linux."""
    if sys.platform != "linux":
        raise PermissionError("only Linux has network namespaces")
    libc, before = ctypes.CDLL(None, use_errno=True), os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    try:
        if libc.unshare(_CLONE_NEWNET):
            raise PermissionError(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(before, _CLONE_NEWNET)
    finally:
        os.close(before)

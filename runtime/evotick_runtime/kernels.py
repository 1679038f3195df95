"""Compile numba kernels, with a disk cache that notices every edit."""

import hashlib
import importlib.util
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (evotick\w*(?:\.\w+)+) import", re.MULTILINE)


@cache
def _source_digest(module_name: str) -> str:
    """Hash a module and all that it imports from evotick: numba watches only the one file."""
    spec = importlib.util.find_spec(module_name)
    assert spec and spec.origin
    source = Path(spec.origin).read_bytes()
    imported = "".join(_source_digest(name.decode()) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says why a first run is slow. Loading from the cache raises no such event."""

    has_spoken = False

    def on_start(self, happening: Any) -> None:
        if not self.has_spoken and happening.data["dispatcher"].py_func.__module__.startswith("evotick"):
            self.has_spoken = True
            if multiprocessing.parent_process() is None:
                print("compiling for this machine, which happens only once...", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own first imports all of its compiler, and SciPy's BLAS. Finished kernels need neither."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compile(function: Function, **options: Any) -> Function:
    users_folder = numba.config.CACHE_DIR
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("evotick")
    numba.config.CACHE_DIR = str(Path(root, _source_digest(function.__module__)))
    try:
        dispatcher = numba.njit(error_model="numpy", **options)(function)
        dispatcher._cache = _QuickCache(function)
        return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = users_folder


def kernel(function: Function) -> Function:
    """A function that runs on every step. It may not allocate, so it counts no references."""
    return _compile(function, _nrt=False, nogil=True, no_cfunc_wrapper=True, forceinline=True)


def inlined(function: Function) -> Function:
    """A part of a kernel, called only from compiled code."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))

"""Compile numba kernels, with a disk cache that notices every edit."""

import hashlib
import importlib.util
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (evotick[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_OWN_PACKAGES = ("evotick_runtime", "evotick_sims", "evotick_evolution")


@cache
def _source_digest(module_name: str) -> str:
    """Hash a module and all that it imports from evotick: numba watches only the one file."""
    spec = importlib.util.find_spec(module_name)
    assert spec and spec.origin
    source, imported = Path(spec.origin).read_bytes(), []
    for module, names in _OWN_IMPORT.findall(source):
        imported += [module.decode(), *_submodules(module.decode(), re.findall(r"\w+", names.decode()))]
    return hashlib.sha256(source + "".join(map(_source_digest, imported)).encode()).hexdigest()[:16]


def _submodules(module_name: str, names: list[str]) -> list[str]:
    spec = importlib.util.find_spec(module_name)
    is_package = spec is not None and spec.submodule_search_locations is not None
    return [
        f"{module_name}.{name}" for name in names if is_package and importlib.util.find_spec(f"{module_name}.{name}")
    ]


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
    """The cache only saves time, so whatever is wrong with it, the kernel is compiled and the work goes on."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba's own method first imports all of its compiler, and SciPy's BLAS. Finished kernels need neither.
            return self._load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()  # A damaged index would make every later save fail too.
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _cache_for(function: Callable[..., Any]) -> Any:
    """None for a user's kernel, as we cannot tell what it depends on, and if the folder cannot be written."""
    if function.__module__.partition(".")[0] not in _OWN_PACKAGES:
        return None
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("evotick")
    folder, users_folder = Path(root, _source_digest(function.__module__)), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        found = _QuickCache(function)
    except RuntimeError:
        return None
    finally:
        numba.config.CACHE_DIR = users_folder
    # numba falls back on other folders, where an edit to an imported module would go unnoticed.
    return found if Path(found.cache_path).is_relative_to(folder) else None


def kernel(function: Function) -> Function:
    """A function that runs on every step. It may not allocate, so it counts no references."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    options = {"_nrt": False, "nogil": True, "no_cfunc_wrapper": True, "forceinline": True}
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    dispatcher._cache = _cache_for(function) or dispatcher._cache
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A part of a kernel, called only from compiled code."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))

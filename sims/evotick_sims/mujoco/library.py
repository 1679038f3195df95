"""Load MuJoCo, which is optional."""

import os
import sys
from ctypes.util import find_library
from typing import Any

from evotick_runtime.errors import InputError


def load_mujoco() -> Any:
    # MuJoCo chooses how to draw as it is imported, and its own choice needs a display.
    if sys.platform == "linux" and not os.environ.get("DISPLAY") and find_library("OSMesa"):
        os.environ.setdefault("MUJOCO_GL", "osmesa")
    try:
        import mujoco
    except ModuleNotFoundError:
        raise InputError('this needs MuJoCo; in evotick\'s folder, run pip install ".[mujoco]"') from None
    return mujoco

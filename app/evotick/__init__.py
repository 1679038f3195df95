"""Evolve robot controllers in a fast simulator, then run them live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evotick.checking import check as check
    from evotick.checking import check_async as check_async
    from evotick.demonstration import demo as demo
    from evotick.emulation import emulate as emulate
    from evotick.evaluating import evaluate as evaluate
    from evotick.evolving import evolve as evolve
    from evotick.live import run as run
    from evotick.live import run_async as run_async
    from evotick.replaying import replay as replay
    from evotick_evolution.champion import Champion as Champion
    from evotick_evolution.champion import load_champion as load_champion
    from evotick_evolution.trajectory import Trajectory as Trajectory
    from evotick_runtime.clocks import VirtualClock as VirtualClock
    from evotick_runtime.combined import CombinedBody as CombinedBody
    from evotick_runtime.errors import DeviceError as DeviceError
    from evotick_runtime.errors import InputError as InputError
    from evotick_runtime.recording.playback import RecordedBody as RecordedBody
    from evotick_runtime.recording.reader import Recording as Recording
    from evotick_runtime.safety import Limits as Limits
    from evotick_runtime.seam import Body as Body
    from evotick_runtime.seam import Channel as Channel
    from evotick_runtime.seam import Controller as Controller
    from evotick_runtime.seam import Reading as Reading
    from evotick_runtime.telemetry.client import watch as watch

# Names load on first use, so that a live loop or `--help` does not wait for numba.
_MODULES = {
    "Body": "evotick_runtime.seam",
    "Champion": "evotick_evolution.champion",
    "Channel": "evotick_runtime.seam",
    "CombinedBody": "evotick_runtime.combined",
    "Controller": "evotick_runtime.seam",
    "DeviceError": "evotick_runtime.errors",
    "InputError": "evotick_runtime.errors",
    "Limits": "evotick_runtime.safety",
    "Reading": "evotick_runtime.seam",
    "RecordedBody": "evotick_runtime.recording.playback",
    "Recording": "evotick_runtime.recording.reader",
    "Trajectory": "evotick_evolution.trajectory",
    "VirtualClock": "evotick_runtime.clocks",
    "check": "evotick.checking",
    "check_async": "evotick.checking",
    "demo": "evotick.demonstration",
    "emulate": "evotick.emulation",
    "evaluate": "evotick.evaluating",
    "evolve": "evotick.evolving",
    "load_champion": "evotick_evolution.champion",
    "replay": "evotick.replaying",
    "run": "evotick.live",
    "run_async": "evotick.live",
    "watch": "evotick_runtime.telemetry.client",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evotick' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__

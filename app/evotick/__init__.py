"""Evolve robot controllers in a fast simulator, then run them live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evotick.adapting import adapt as adapt
    from evotick.adapting import adapt_async as adapt_async
    from evotick.analysing import analyse as analyse
    from evotick.calibrating import calibrate as calibrate
    from evotick.checking import check as check
    from evotick.checking import check_async as check_async
    from evotick.demonstration import demo as demo
    from evotick.emulation import emulate as emulate
    from evotick.evaluating import evaluate as evaluate
    from evotick.evolving import evolve as evolve
    from evotick.exporting import export as export
    from evotick.live import run as run
    from evotick.live import run_async as run_async
    from evotick.replaying import replay as replay
    from evotick.studying import study as study
    from evotick.surveying import survey as survey
    from evotick.toolbox import AskTell as AskTell
    from evotick.toolbox import Evaluator as Evaluator
    from evotick.voice_control import VoiceControl as VoiceControl
    from evotick.voice_control import listen as listen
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
    "AskTell": "evotick.toolbox",
    "Body": "evotick_runtime.seam",
    "Champion": "evotick_evolution.champion",
    "Channel": "evotick_runtime.seam",
    "CombinedBody": "evotick_runtime.combined",
    "Controller": "evotick_runtime.seam",
    "DeviceError": "evotick_runtime.errors",
    "Evaluator": "evotick.toolbox",
    "InputError": "evotick_runtime.errors",
    "Limits": "evotick_runtime.safety",
    "Reading": "evotick_runtime.seam",
    "RecordedBody": "evotick_runtime.recording.playback",
    "Recording": "evotick_runtime.recording.reader",
    "Trajectory": "evotick_evolution.trajectory",
    "VirtualClock": "evotick_runtime.clocks",
    "VoiceControl": "evotick.voice_control",
    "adapt": "evotick.adapting",
    "adapt_async": "evotick.adapting",
    "analyse": "evotick.analysing",
    "calibrate": "evotick.calibrating",
    "check": "evotick.checking",
    "check_async": "evotick.checking",
    "demo": "evotick.demonstration",
    "emulate": "evotick.emulation",
    "evaluate": "evotick.evaluating",
    "evolve": "evotick.evolving",
    "export": "evotick.exporting",
    "listen": "evotick.voice_control",
    "load_champion": "evotick_evolution.champion",
    "replay": "evotick.replaying",
    "run": "evotick.live",
    "run_async": "evotick.live",
    "study": "evotick.studying",
    "survey": "evotick.surveying",
    "watch": "evotick_runtime.telemetry.client",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evotick' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__

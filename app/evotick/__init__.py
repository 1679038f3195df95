"""Evolve robot controllers in a fast simulator, then run them live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evotick.ask_tell import AskTell as AskTell
    from evotick.ask_tell import Evaluator as Evaluator
    from evotick.commands.adapt import adapt as adapt
    from evotick.commands.adapt import adapt_async as adapt_async
    from evotick.commands.analyse import analyse as analyse
    from evotick.commands.calibrate import calibrate as calibrate
    from evotick.commands.check import check as check
    from evotick.commands.check import check_async as check_async
    from evotick.commands.demo import demo as demo
    from evotick.commands.evaluate import evaluate as evaluate
    from evotick.commands.evolve import evolve as evolve
    from evotick.commands.export import export as export
    from evotick.commands.listen import VoiceControl as VoiceControl
    from evotick.commands.listen import listen as listen
    from evotick.commands.replay import replay as replay
    from evotick.commands.run import run as run
    from evotick.commands.run import run_async as run_async
    from evotick.commands.study import study as study
    from evotick.commands.survey import survey as survey
    from evotick.devices.emulation import emulate as emulate
    from evotick_evolution.envs.trajectory import Trajectory as Trajectory
    from evotick_evolution.runs.champion import Champion as Champion
    from evotick_evolution.runs.champion import load_champion as load_champion
    from evotick_runtime.bodies import CombinedBody as CombinedBody
    from evotick_runtime.clocks import VirtualClock as VirtualClock
    from evotick_runtime.errors import DeviceError as DeviceError
    from evotick_runtime.errors import InputError as InputError
    from evotick_runtime.interfaces import Body as Body
    from evotick_runtime.interfaces import Channel as Channel
    from evotick_runtime.interfaces import Controller as Controller
    from evotick_runtime.interfaces import Reading as Reading
    from evotick_runtime.recording.playback import RecordedBody as RecordedBody
    from evotick_runtime.recording.reader import Recording as Recording
    from evotick_runtime.safety import Limits as Limits
    from evotick_runtime.telemetry.client import watch as watch

# Names load on first use, so that a live loop or `--help` does not wait for numba.
_MODULES = {
    "AskTell": "evotick.ask_tell",
    "Body": "evotick_runtime.interfaces",
    "Champion": "evotick_evolution.runs.champion",
    "Channel": "evotick_runtime.interfaces",
    "CombinedBody": "evotick_runtime.bodies",
    "Controller": "evotick_runtime.interfaces",
    "DeviceError": "evotick_runtime.errors",
    "Evaluator": "evotick.ask_tell",
    "InputError": "evotick_runtime.errors",
    "Limits": "evotick_runtime.safety",
    "Reading": "evotick_runtime.interfaces",
    "RecordedBody": "evotick_runtime.recording.playback",
    "Recording": "evotick_runtime.recording.reader",
    "Trajectory": "evotick_evolution.envs.trajectory",
    "VirtualClock": "evotick_runtime.clocks",
    "VoiceControl": "evotick.commands.listen",
    "adapt": "evotick.commands.adapt",
    "adapt_async": "evotick.commands.adapt",
    "analyse": "evotick.commands.analyse",
    "calibrate": "evotick.commands.calibrate",
    "check": "evotick.commands.check",
    "check_async": "evotick.commands.check",
    "demo": "evotick.commands.demo",
    "emulate": "evotick.devices.emulation",
    "evaluate": "evotick.commands.evaluate",
    "evolve": "evotick.commands.evolve",
    "export": "evotick.commands.export",
    "listen": "evotick.commands.listen",
    "load_champion": "evotick_evolution.runs.champion",
    "replay": "evotick.commands.replay",
    "run": "evotick.commands.run",
    "run_async": "evotick.commands.run",
    "study": "evotick.commands.study",
    "survey": "evotick.commands.survey",
    "watch": "evotick_runtime.telemetry.client",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evotick' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__

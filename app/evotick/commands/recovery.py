"""Put recovery round a live controller."""

from typing import Any

import msgspec

from evotick_drivers.robots.registry import parse_robot_url
from evotick_evolution.config import checked
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import DEFAULT_TASK, load_experiment
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Controller
from evotick_runtime.recording.reader import Recording
from evotick_runtime.recovery.controller import Recovering
from evotick_runtime.recovery.self_model import SelfModel
from evotick_runtime.wheeled import WHEEL_NAMES
from evotick_sims.robot import presets


class _Recorded(msgspec.Struct):
    model: str
    self_model: SelfModel | None


def model_of(robot: object, experiment: Experiment) -> str:
    """The kind of robot whose sizes hold: the one that a URL names, if we know its body."""
    named = parse_robot_url(robot)[1].name if isinstance(robot, str) else None
    return named if named and named in presets() else experiment.robot.model


def check_wheeled(body: Body) -> None:
    if not {*WHEEL_NAMES} <= {channel.name for channel in body.commands}:
        raise InputError("recovery is for a robot with the commands `left` and `right`; turn it off for this body")


def recovering(controller: Controller, experiment: Experiment, model: str, self_model: SelfModel | None) -> Recovering:
    from evotick_evolution.envs.recovering import design_of  # Late, as most runs need no numba.

    robot = experiment.robot
    if model != robot.model:  # Its driver is asked to go at the champion's speed.
        robot = load_experiment(DEFAULT_TASK, {"robot": model, "robot.top_speed_cm_s": robot.top_speed_cm_s}).robot
    return Recovering(controller, design_of(experiment, robot), self_model)


def recovery_scene(model: str, self_model: SelfModel | None) -> dict[str, Any]:
    """What `replay` needs to recover as the run did."""
    return {"recovery": msgspec.to_builtins(_Recorded(model, self_model))}


def as_recorded(controller: Controller, experiment: Experiment, recording: Recording) -> Controller:
    """With recovery, if the recorded run had it."""
    if "recovery" not in recording.info.scene:
        return controller
    recorded = checked(recording.info.scene["recovery"], _Recorded, recording.path)
    model = recorded.model if recorded.model in presets() else experiment.robot.model
    return recovering(controller, experiment, model, recorded.self_model)

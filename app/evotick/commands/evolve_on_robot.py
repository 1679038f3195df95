"""The parts of `evolve --robot`."""

from pathlib import Path

from evotick.devices.connection import Devices
from evotick_drivers.robots.registry import parse_robot_url
from evotick_evolution.adaptation.on_board import trajectory_of
from evotick_evolution.adaptation.on_robot import DEFAULTS, RobotBackend
from evotick_evolution.adaptation.trial_journal import FILE_NAME
from evotick_evolution.config import Table, read_settings
from evotick_evolution.kinds.base import Genome
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.base import Task, one_each
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock, Controller, Observation, Tick
from evotick_runtime.process.stopping import StopRequest
from evotick_runtime.wheeled import WHEEL_NAMES, WHEEL_SPEED_NAMES
from evotick_sims.robot import presets
from evotick_sims.trials import Trial

_AT_REST = Tick(0, Observation({}, 0.0, 0.0, 0.0), dict.fromkeys(WHEEL_NAMES, 0.0), 0.0, 0.0)


def defaults_for(robot: str | Body) -> Table:
    """With the body that the URL names, if we know it."""
    model = parse_robot_url(robot)[1].name if isinstance(robot, str) else None
    return read_settings(DEFAULTS) | ({"robot": model} if model in presets() else {})


def robot_backend(
    robot: str | Body, experiment: Experiment, task: Task, folder: Path, stop: StopRequest, clock: Clock | None
) -> RobotBackend:
    """Whatever is wrong with the request is raised here, before anything moves."""
    if experiment.task != "avoid" and not experiment.own_fitness:
        raise InputError(
            f"a robot cannot tell where it is, so it cannot score {experiment.task}; "
            "evolve `avoid` on it, or give a `fitness` that reads only its senses and wheels"
        )
    if experiment.camera or experiment.rival or experiment.controller.outputs != WHEEL_NAMES:
        raise InputError("evolution on a robot has no panoramic camera, no rival and no commands but the wheels'")
    devices, champions = Devices(robot, wishes=WHEEL_SPEED_NAMES), [Champion(experiment, None)]
    devices.body(champions, experiment.seed)

    one_each(task.fitness, trajectory_of(experiment, [_AT_REST] * 3, experiment.trial.step_s))

    def controller_of(genome: Genome, trial: Trial) -> Controller:
        return Champion(experiment, genome).controller(trial)

    return RobotBackend(
        lambda: devices.body(champions, experiment.seed), controller_of, task.fitness, folder / FILE_NAME, stop, clock
    )

"""`calibrate`: fit the simulator to a recording, and drive to make one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from msgspec import Meta, Struct

from evotick.commands.results import Result
from evotick.commands.run import run
from evotick.devices.connection import Devices
from evotick.devices.emulation import with_model
from evotick_drivers.robots.registry import find_driver
from evotick_evolution.config import Overrides, checked, override_pairs
from evotick_evolution.envs.robots import world_settings
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import DEFAULT_TASK, changed, load_experiment
from evotick_evolution.sim_to_real.calibration.fitting import Fit, fit_robot
from evotick_evolution.sim_to_real.calibration.routine import Routine, good_distance_cm
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import Body, Clock
from evotick_runtime.output import claim_file, write_atomically
from evotick_runtime.recording.reader import Recording
from evotick_sims.robot import Robot

RATE_HZ = 10.0


class _Drive(Struct):
    model: str
    full_drive: Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class Calibrated(Result):
    settings: dict[str, Any]
    unknown: dict[str, str]
    """What the recording cannot determine, and why."""
    experiment: Path
    vary: dict[str, Any]
    """The range that the recording allows, for each setting that is uncertain."""


def calibrate(
    recording: str | Path,
    *,
    out: str | Path,
    task: str | Path = DEFAULT_TASK,
    model: str | None = None,
    drive: bool = False,
    robot: str | Body | None = None,
    camera: str | None = None,
    emulated: Overrides = (),
    clock: Clock | None = None,
) -> Calibrated:
    """Write `out`: the task's experiment, with the faults of the robot in the recording.

    With `drive`, first make the recording, on `robot` or else on an emulator with the `emulated` settings,
    which the fit is not told.
    """
    out, emulated = Path(out), dict(override_pairs(emulated))
    if ((robot or camera or emulated) and not drive) or (robot and emulated):
        raise InputError("devices are for driving only, and settings for driving an emulated robot only")
    scene = Devices(robot).scene([]) if robot else {} if drive else Recording(recording).info.scene
    experiment = load_experiment(task, with_model(_model_of(scene, model, recording), ()))
    nominal = world_settings(experiment, ()).robot
    with claim_file(out):
        if drive:
            routine = Routine(nominal, 1 / RATE_HZ, _drive_scale(scene, nominal, recording))
            settings = {} if robot else _facing_a_wall(experiment) | emulated
            options: dict[str, Any] = {"robot": robot, "camera": camera, "settings": settings, "clock": clock}
            summary = run(routine, rate_hz=RATE_HZ, seconds=routine.seconds, record=recording, **options)
            if summary.ending != "finished" or summary.fault:
                raise DeviceError(f"the drive was cut short: {summary.fault or summary.ending}")
        recorded = Recording(recording)
        scale = _drive_scale(recorded.info.scene, nominal, recording)
        fit = fit_robot(nominal, recorded, recorded.info.rate_hz, scale, recording)
        write_atomically(out, _fitted_toml(experiment, fit).encode())
    return Calibrated(fit.settings, fit.unknown, out, fit.vary)


def _fitted_toml(experiment: Experiment, fit: Fit) -> str:
    found = fit.settings | {f"vary.{key}": spread for key, spread in fit.vary.items()}
    usable = {key: value for key, value in found.items() if experiment.camera or "camera." not in key}
    notes = "".join(f"# {key} is not determined: {reason}.\n" for key, reason in fit.unknown.items())
    return notes + tomli_w.dumps(changed(experiment, usable).table())


def _model_of(scene: Mapping[str, Any], named: str | None, source: object) -> str | None:
    if "drive" not in scene:
        return named
    model = checked(scene["drive"], _Drive, source).model
    if named not in (None, model):
        raise InputError(f"this robot's model is {model}, not {named}; leave the model out")
    return model


def _drive_scale(scene: Mapping[str, Any], nominal: Robot, source: object) -> float:
    """The speed that a command of 1 asked for, as a share of the simulated robot's top speed."""
    if "drive" not in scene:
        return 1.0
    drive = checked(scene["drive"], _Drive, source)
    return drive.full_drive / (find_driver(drive.model).full_drive_for(nominal.top_speed_cm_s) or drive.full_drive)


def _facing_a_wall(experiment: Experiment) -> dict[str, Any]:
    robot = experiment.robot
    side_cm = 5 * (robot.radius_cm + robot.ir_range_cm)
    start_cm = [side_cm - good_distance_cm(robot), side_cm / 2]
    arena = {"width_cm": side_cm, "height_cm": side_cm, "start_cm": start_cm, "start_heading_deg": 0}
    return {"robot": experiment.table()["robot"], "arena": arena | {"target": {"centre_cm": [0, side_cm / 2]}}}

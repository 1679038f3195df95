"""`calibrate`: fit the simulator to a recording, and drive to make one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from evotick.emulation import DEFAULT_TASK, with_model
from evotick.live import run
from evotick.results import Result
from evotick_drivers.robots.registry import parse_robot_url
from evotick_evolution.calibration.fitting import fit_robot
from evotick_evolution.calibration.routine import Routine, good_gap_cm
from evotick_evolution.experiment import Experiment
from evotick_evolution.loading import changed, load_experiment
from evotick_evolution.settings import Overrides, override_pairs
from evotick_evolution.staging import stage_of
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.files import create_new
from evotick_runtime.recording.reader import Recording
from evotick_runtime.seam import Clock

RATE_HZ = 10.0


@dataclass(frozen=True)
class Calibrated(Result):
    settings: dict[str, Any]
    unknown: dict[str, str]
    """What the recording cannot determine, and why."""
    experiment: Path


def calibrate(
    recording: str | Path,
    *,
    out: str | Path,
    task: str | Path = DEFAULT_TASK,
    model: str | None = None,
    drive: bool = False,
    robot: str | None = None,
    camera: str | None = None,
    emulated: Overrides = (),
    clock: Clock | None = None,
) -> Calibrated:
    """Write `out`: the task's experiment, with the faults of the robot in the recording.

    With `drive`, first make the recording, on `robot` or else on an emulator with the `emulated` settings,
    which the fit is not told.
    """
    out, emulated = Path(out), dict(override_pairs(emulated))
    if out.exists() or not out.parent.is_dir():
        raise InputError(f"{out} exists, or its folder does not; choose another name")
    if ((robot or camera or emulated) and not drive) or (robot and emulated):
        raise InputError("devices are for driving only, and settings for driving an emulated robot only")
    experiment = load_experiment(task, with_model(parse_robot_url(robot)[1].name if robot else model, ()))
    nominal = stage_of(experiment).robot
    if drive:
        routine = Routine(nominal, 1 / RATE_HZ)
        summary = run(
            routine,
            robot=robot,
            camera=camera,
            rate_hz=RATE_HZ,
            seconds=routine.seconds,
            record=recording,
            settings={} if robot else _facing_a_wall(experiment) | emulated,
            clock=clock,
        )
        if summary.ending != "finished" or summary.fault:
            raise DeviceError(f"the drive was cut short: {summary.fault or summary.ending}")
    recorded = Recording(recording)
    fit = fit_robot(nominal, recorded, recorded.info.rate_hz, recording)
    usable = {key: value for key, value in fit.settings.items() if experiment.camera or not key.startswith("camera")}
    notes = "".join(f"# {key} is not determined: {reason}.\n" for key, reason in fit.unknown.items())
    text = notes + tomli_w.dumps(changed(experiment, usable).table())
    with create_new(out) as file:
        file.write(text.encode())
    return Calibrated(fit.settings, fit.unknown, out)


def _facing_a_wall(experiment: Experiment) -> dict[str, Any]:
    robot = experiment.robot
    side_cm = 5 * (robot.radius_cm + robot.ir_range_cm)
    start_cm = [side_cm - robot.radius_cm - good_gap_cm(robot), side_cm / 2]
    arena = {"width_cm": side_cm, "height_cm": side_cm, "start_cm": start_cm, "start_heading_deg": 0}
    return {
        "robot": experiment.table()["robot"],
        "arena": arena | {"target": {"centre_cm": [0, side_cm / 2]}},
    }

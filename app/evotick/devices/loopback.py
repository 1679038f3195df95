"""Score a champion through the real drivers: sockets or a serial port, JPEG frames and the tick loop."""

from collections.abc import Sequence

from evotick.devices.connection import Devices
from evotick.devices.emulation import Judges, Setup
from evotick.devices.emulator_host import serving
from evotick_evolution.envs.recovering import design_of
from evotick_evolution.envs.tick_recorder import TickRecorder
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.envs.vary import drawn
from evotick_evolution.runs.champion import Champion
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import DeviceError
from evotick_runtime.loop import run_loop
from evotick_runtime.process.blocking import run_blocking
from evotick_runtime.recovery.controller import Recovering
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES
from evotick_sims.trials import Trial


def evaluate_over_wire(
    champion: Champion, trials: Sequence[Trial], wire: str, chip: str | None, judges: Judges
) -> list[Trajectory]:
    async def play_all() -> list[Trajectory]:
        return [await _play(champion, trial, wire, chip, judges) for trial in trials]

    return run_blocking(play_all())


async def _play(champion: Champion, trial: Trial, wire: str, chip: str | None, judges: Judges) -> Trajectory:
    experiment, in_lockstep = champion.experiment, wire != "real-time"
    step_s = experiment.trial.step_s if in_lockstep else 1 / experiment.rate_hz
    emulated = Devices(chip=chip).to_emulate([champion])
    setup = Setup(experiment, trial, emulated, step_s if in_lockstep else None, wire == "serial", judges=judges)
    async with serving(setup) as (urls, robot):
        assert robot
        # In lockstep a slow reply costs nothing, so a busy machine must not turn it into a fault.
        patience = ("&" if "?" in urls["robot"] else "?") + "timeout=20" if in_lockstep else ""
        devices = Devices(
            urls["robot"] + patience,
            urls.get("chip", chip),
            urls.get("camera"),
            wishes=WHEEL_SPEED_NAMES * experiment.recover,
        )
        controller = devices.controller(champion, trial)
        if experiment.recover:
            controller = Recovering(controller, design_of(experiment, experiment.robot))
        recorder = TickRecorder(drawn(experiment, trial), robot)
        summary = await run_loop(
            devices.body([champion], int(trial.stream().integers(2**32)), in_lockstep),
            controller,
            rate_hz=1 / step_s,
            clock=VirtualClock() if in_lockstep else None,
            observers=[recorder],
        )
    if in_lockstep and summary.faults:
        raise DeviceError(f"{summary.faults} ticks of a trial in lockstep had a fault, so its score is void")
    return recorder.trajectory()

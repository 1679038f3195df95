"""Run a controller in real time, on emulators or on real devices."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evotick.commands.observers import observers_for
from evotick.commands.other_body import warn_of_other_body
from evotick.commands.scenes import arena_scene, filter_scene
from evotick.devices.connection import Devices, visual_among
from evotick.devices.emulation import AnyFaults, Emulators, Setup, as_faults, beyond_protocols, trial_of, with_model
from evotick_drivers.transport.faults import Faults
from evotick_evolution.config import Overrides
from evotick_evolution.envs.vary import drawn
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.given import champion_of, sensing_all
from evotick_evolution.runs.loading import DEFAULT_TASK, TaskOrFile, load_experiment
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.clocks import VirtualClock, check_schedule
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock, ControlFunction, Controller, Observer, as_controller
from evotick_runtime.logs import log
from evotick_runtime.loop import run_loop
from evotick_runtime.process.blocking import blocking
from evotick_runtime.process.stopping import StopRequest
from evotick_runtime.safety import Limits
from evotick_runtime.summary import Summary
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES
from evotick_sims.trials import Trial

if TYPE_CHECKING:
    from evotick.commands.listen import VoiceControl

CAMERA_RATE_HZ = 5.0


async def run_async(
    controller: str | Path | Champion | Controller | ControlFunction,
    *,
    robot: str | Body | None = None,
    chip: str | None = None,
    camera: str | None = None,
    rate_hz: float | None = None,
    seconds: float | None = None,
    record: str | Path | None = None,
    dashboard: bool = False,
    port: int = 0,
    voice: "VoiceControl | None" = None,
    task: TaskOrFile | None = None,
    settings: Overrides = (),
    seed: int | None = None,
    model: str | None = None,
    faults: AnyFaults = (),
    recover: bool = False,
    realtime: bool = False,
    limits: Limits | None = None,
    clock: Clock | None = None,
    observers: Sequence[Observer] = (),
    stop: StopRequest | None = None,
) -> Summary:
    """Run a champion, a `Controller` or a function until `seconds` have passed or it is interrupted.

    `robot` is a URL or a `Body`. Without one the robot is emulated, as are the chip and the camera of a
    champion that needs them; `task`, `settings`, `seed`, `model` and `faults` set those emulators up.
    `camera` is a URL, or "emulator". With `recover`, it looks for faults in the robot and makes up for them.
    The robot is stopped before this returns or raises.
    """
    check_schedule(rate_hz, seconds)
    if model is not None and robot is not None:
        raise InputError(f"the model option is for the emulated robot; add ?model={model} to the URL instead")
    champions, experiment = _load(controller, voice, task, with_model(model, settings))
    rate_hz = rate_hz or (min(experiment.rate_hz, CAMERA_RATE_HZ) if camera else experiment.rate_hz)
    trial, needs = trial_of(experiment, seed), required_channels(experiment.controller.inputs)
    is_simulated = robot is None and experiment.arena and beyond_protocols(experiment, needs)
    body_here = _simulated(experiment, champions, trial) if is_simulated else None
    is_described = robot is None or task is not None
    devices = Devices(body_here or robot, chip, camera, *((needs, experiment.robot) if is_described else ()))
    recover = recover or experiment.recover
    devices = replace(devices, wishes=WHEEL_SPEED_NAMES * recover)
    lockstep_s = 1 / rate_hz if isinstance(clock, VirtualClock) else None
    setup = Setup(experiment, trial, devices.to_emulate(champions), lockstep_s, faults=as_faults(faults))
    if setup.faults != Faults() and not setup.devices:
        raise InputError("faults are injected by emulators, and this run uses none; leave the faults out")
    for champion in champions:
        warn_of_other_body(champion, robot)
    watchers = observers_for(record=Path(record) if record else None, dashboard=dashboard, port=port)
    stop, emulators, visual = stop or StopRequest(), Emulators(setup), visual_among(champions)
    async with AsyncExitStack() as stack:
        if setup.devices:
            log.info("starting the emulators", devices=", ".join(setup.devices))
            async with stop.interrupting():
                await stack.enter_async_context(emulators)
        if stop.reason:
            return Summary(rate_hz, ending=stop.reason)
        devices = replace(devices, **{device: getattr(emulators, device) for device in setup.devices})
        is_all_emulated = robot is None and (devices.camera is None or "camera" in setup.devices)
        body = devices.body(champions, trial.key[0], in_lockstep=bool(lockstep_s) and is_all_emulated)
        controllers = [devices.controller(champion, trial) for champion in champions]
        body, driving = voice.rig(body, controllers) if voice else (body, controllers[0] if controllers else controller)
        assert not isinstance(driving, str | Path | Champion)
        # Only the emulated robot is known to be in the experiment's arena.
        scene = (
            (arena_scene(drawn(experiment, trial)) if robot is None else {})
            | devices.scene(champions)
            | {"seed": trial.key[0]}
        )
        recovery = None
        if recover:
            from evotick.commands.recovery import check_wheeled, model_of, recovering, recovery_scene

            check_wheeled(body)
            recovery = recovering(as_controller(driving), experiment, model := model_of(robot, experiment), None)
            scene |= recovery_scene(model, None)
        return await run_loop(
            body,
            recovery or driving,
            rate_hz=rate_hz,
            seconds=seconds,
            clock=clock,
            observers=[*watchers, *observers],
            scene=scene | filter_scene(experiment, visual.filter_genes if visual else None),
            limits=limits,
            stop=stop,
            realtime=realtime,
            inspect=emulators.pose if "robot" in setup.devices else None,
            diagnosis=recovery.diagnosis if recovery else None,
        )


run = blocking(run_async)


def _simulated(experiment: Experiment, champions: Sequence[Champion], trial: Trial) -> Body:
    from evotick_evolution.envs.robots import simulated_robot  # Late, as most runs need no numba.

    visual = visual_among(champions)
    return simulated_robot(experiment, task_named(experiment.task).rules, trial, visual.genome if visual else None)


def _load(
    controller: object, voice: "VoiceControl | None", task: TaskOrFile | None, settings: Overrides
) -> tuple[list[Champion], Experiment]:
    """The champions that will drive, and the experiment whose world is emulated."""
    if not isinstance(controller, str | Path | Champion):
        if voice:
            raise InputError("a voice switches between two champions, and not to a controller of your own")
        experiment = load_experiment(task or DEFAULT_TASK, settings)
        return [], sensing_all(experiment) if experiment.arena else experiment
    champions = [champion_of(controller, task, settings), *([load_champion(voice.other, settings)] if voice else [])]
    return champions, (visual_among(champions) or champions[0]).experiment

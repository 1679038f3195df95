"""Run a controller in real time, on emulators or on real devices."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from evotick.emulation import DEFAULT_TASK, AnyFaults, Emulators, Setup, as_faults
from evotick.watching import observers_for
from evotick_drivers.faults import Faults
from evotick_drivers.fpta.controller import FptaController
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.registry import DEFAULT_MODEL
from evotick_evolution.champion import Champion, load_champion
from evotick_evolution.experiment import Experiment, load_experiment
from evotick_evolution.settings import Overrides
from evotick_runtime.blocking import blocking
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.combined import CombinedBody
from evotick_runtime.errors import InputError
from evotick_runtime.functions import ControlFunction, as_controller
from evotick_runtime.logs import log
from evotick_runtime.loop import run_loop
from evotick_runtime.observers import Observer
from evotick_runtime.safety import Limits
from evotick_runtime.schedule import check_schedule
from evotick_runtime.seam import Body, Clock, Controller
from evotick_runtime.stopping import StopRequest
from evotick_runtime.summary import Summary
from evotick_runtime.wheeled import IR_CHANNELS

EMULATED_CAMERA = "emulator"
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
    task: str | Path | None = None,
    overrides: Overrides = (),
    seed: int | None = None,
    model: str | None = None,
    faults: AnyFaults = (),
    realtime: bool = False,
    limits: Limits | None = None,
    clock: Clock | None = None,
    observers: Sequence[Observer] = (),
    stop: StopRequest | None = None,
) -> Summary:
    """Run a champion, a `Controller` or a function until `seconds` have passed or it is interrupted.

    `robot` is a URL or a `Body`. Without one the robot is emulated, as is the chip of a champion that
    needs one; `task`, `overrides`, `seed`, `model` and `faults` set those emulators up. `camera` is a URL,
    or "emulator". The robot is stopped before this returns or raises.
    """
    check_schedule(rate_hz, seconds)
    brain, experiment = _load(controller, task, overrides)
    rate_hz = rate_hz or (min(experiment.rate_hz, CAMERA_RATE_HZ) if camera else experiment.rate_hz)
    setup = Setup(
        experiment,
        experiment.seed if seed is None else seed,
        _devices_to_emulate(brain, robot, chip, camera),
        model or DEFAULT_MODEL,
        lockstep_s=1 / rate_hz if isinstance(clock, VirtualClock) else None,
        faults=as_faults(faults),
    )
    _refuse_idle_options(setup, model)
    watchers = observers_for(record=Path(record) if record else None, dashboard=dashboard, port=port)
    stop = stop or StopRequest()
    emulators = Emulators(setup)
    body = Robot(robot) if isinstance(robot, str) else robot
    async with AsyncExitStack() as stack:
        if setup.devices:
            log.info("starting the emulators", devices=", ".join(setup.devices))
            async with stop.interrupting():
                await stack.enter_async_context(emulators)
        if stop.reason:
            return Summary(rate_hz, ending=stop.reason)
        body = body or Robot(emulators.robot)
        return await run_loop(
            _with_camera(body, emulators.camera if camera == EMULATED_CAMERA else camera),
            _controller_for(brain, body, emulators.chip if "chip" in setup.devices else chip),
            rate_hz=rate_hz,
            seconds=seconds,
            clock=clock,
            observers=[*watchers, *observers],
            scene=_scene(experiment, robot),
            limits=limits,
            stop=stop,
            realtime=realtime,
            inspect=emulators.pose if robot is None else None,
        )


run = blocking(run_async)


def _load(
    controller: str | Path | Champion | Controller | ControlFunction,
    task: str | Path | None,
    overrides: Overrides,
) -> tuple[Champion | Controller, Experiment]:
    if not isinstance(controller, str | Path | Champion):
        return as_controller(controller), load_experiment(task or DEFAULT_TASK, overrides)
    if task is not None:
        raise InputError("a champion brings its own task; change its settings with `overrides` instead")
    champion = load_champion(controller, overrides)
    return champion, champion.experiment


def _devices_to_emulate(
    brain: Champion | Controller, robot: str | Body | None, chip: str | None, camera: str | None
) -> tuple[str, ...]:
    needs_chip = isinstance(brain, Champion) and brain.wiring is not None
    if chip is not None and not needs_chip:
        raise InputError("only an fpta champion runs on a chip; leave the chip's URL out")
    if not isinstance(robot, str | Body | None):
        raise InputError(f"the robot must be a URL or an instance of a Body, not {robot!r}")
    if camera == EMULATED_CAMERA and robot is not None:
        raise InputError("an emulated camera cannot see what a named robot sees; give its camera's URL")
    wanted = {
        "robot": robot is None,
        "chip": needs_chip and chip is None,
        "camera": camera == EMULATED_CAMERA,
    }
    return tuple(device for device, is_wanted in wanted.items() if is_wanted)


def _refuse_idle_options(setup: Setup, model: str | None) -> None:
    if model is not None and "robot" not in setup.devices:
        raise InputError(f"the model option is for the emulated robot; add ?model={model} to the URL instead")
    if setup.faults != Faults() and not setup.devices:
        raise InputError("faults are injected by emulators, and this run uses none; leave the faults out")


def _with_camera(body: Body, url: str | None) -> Body:
    if url is None:
        return body
    from evotick_drivers.camera.client import Camera  # aiohttp is slow to import.

    return CombinedBody(body, Camera(url))


def _controller_for(brain: Champion | Controller, body: Body, chip_url: str | None) -> Controller:
    if isinstance(brain, Controller):
        return brain
    if missing := {channel.name for channel in IR_CHANNELS} - {channel.name for channel in body.senses}:
        raise InputError(f"a champion needs senses that this body lacks: {', '.join(sorted(missing))}")
    if chip_url is not None and brain.chip_config and brain.wiring:
        return FptaController(chip_url, brain.chip_config, brain.wiring)
    return brain.controller()


def _scene(experiment: Experiment, robot: str | Body | None) -> dict[str, Any]:
    """Only the emulated robot is known to be in the experiment's arena."""
    return experiment.scene() if robot is None else {}

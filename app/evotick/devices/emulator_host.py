"""Serve an experiment's simulated robot, chip and camera over the real protocols. Also runs as a process."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

from evotick.devices.emulation import Setup
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.registry import find_driver
from evotick_drivers.transport.faults import FaultInjector
from evotick_evolution.envs.robots import simulated_robot
from evotick_evolution.envs.vary import drawn_part
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.chip import Chip
from evotick_runtime.errors import EvotickError
from evotick_runtime.interfaces import Body
from evotick_runtime.process.subprocesses import read_arguments, read_from_parent, report
from evotick_sims.chip.model import ChipModel
from evotick_sims.chip.ngspice import Ngspice
from evotick_sims.chip.ngspice_chip import NgspiceChip
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.simulation import Simulation

if TYPE_CHECKING:
    from evotick_sims.body import SimulatedRobot
    from evotick_sims.sensors.panorama.sensor import Panoramas

_POSE_PERIOD_S = 0.02
_JPEG_QUALITY = 85


@asynccontextmanager
async def serving(setup: Setup) -> AsyncIterator[tuple[dict[str, str], "SimulatedRobot | None"]]:
    """Yield each device's URL, and the robot's body."""
    experiment, trial, stepped = setup.experiment, setup.trial, asyncio.Event()
    injectors = {device: FaultInjector(setup.faults, f"{device} {trial.key[0]}") for device in setup.devices}
    urls, body = {}, None
    async with AsyncExitStack() as stack:
        if "chip" in injectors:
            urls["chip"] = await stack.enter_async_context(serve_chip(_chip(setup, stack), injectors["chip"]))
        if "robot" in injectors:
            robot, rules = experiment.robot, task_named(experiment.task).rules
            body = simulated_robot(experiment, rules, trial, None, stepped.set, _physics(setup), gives_beams=True)
            emulation = Emulation(
                injectors["robot"],
                setup.lockstep_s,
                setup.serial,
                robot.top_speed_cm_s,
                dict(zip(robot.ir_names, robot.ir_angles_deg, strict=False)),
                robot.wheel_base_cm,
                setup.port,
            )
            urls["robot"] = await stack.enter_async_context(find_driver(robot.model).emulate(body, emulation))
            if "camera" in injectors:
                urls["camera"] = await stack.enter_async_context(
                    _camera(setup, body, stepped, injectors["camera"], stack)
                )
        yield {device: urls[device] for device in setup.devices}, body


def _chip(setup: Setup, stack: AsyncExitStack) -> Chip:
    settings = drawn_part(setup.experiment, "chip", setup.trial)
    if setup.judges.cards is None:
        return ChipModel(settings, settings.die_of(setup.trial))
    return NgspiceChip(stack.enter_context(Ngspice()), setup.judges.cards, settings, setup.trial)


def _physics(setup: Setup) -> type[Simulation]:
    if not setup.judges.in_mujoco:
        return Simulation
    from evotick_sims.mujoco.simulation import MujocoSimulation

    return MujocoSimulation


def _panoramas(setup: Setup, simulation: Any, camera: Camera, stack: AsyncExitStack) -> "Panoramas":
    if setup.judges.in_mujoco and not (camera.blank or camera.survey):
        from evotick_sims.mujoco.camera import RenderedPanoramas

        return stack.enter_context(RenderedPanoramas(simulation, camera))
    from evotick_sims.sensors.panorama.sensor import Panoramas

    return Panoramas(simulation, camera)


def _camera(
    setup: Setup, body: "SimulatedRobot", stepped: asyncio.Event, injector: FaultInjector, stack: AsyncExitStack
) -> AbstractAsyncContextManager[str]:
    import simplejpeg

    from evotick_drivers.camera.emulator import serve_camera
    from evotick_runtime.perception.mirror import paint

    camera = drawn_part(setup.experiment, "camera", setup.trial) or Camera()
    panoramas = _panoramas(setup, body.simulation, camera, stack)

    def jpeg(_number: int) -> bytes:
        stepped.clear()
        frame = paint(panoramas.picture(), camera.mirror)
        return bytes(simplejpeg.encode_jpeg(frame, _JPEG_QUALITY, colorsubsampling="422"))

    jpeg(0)  # Loads the kernels before anyone is waiting.
    return serve_camera(jpeg, injector, stepped=stepped.wait if setup.lockstep_s else None)


async def serve(setup: Setup, on_ready: Callable[[Mapping[str, str], Body | None], None]) -> None:
    """Serve until cancelled."""
    async with serving(setup) as (urls, body):
        on_ready(urls, body)
        await asyncio.Event().wait()


def _tell_parent(urls: Mapping[str, str], body: Body | None) -> None:
    report(urls)
    if body is not None:
        # In a thread, so that a parent that has stopped reading cannot hold up the robot.
        threading.Thread(target=_report_poses, args=(body,), daemon=True).start()


def _report_poses(body: Body) -> None:
    while True:
        report(body.inspect())
        time.sleep(_POSE_PERIOD_S)


def _end_with_parent() -> None:
    while read_from_parent():
        pass
    os._exit(0)


if __name__ == "__main__":
    _task, own_setup = read_arguments()  # A script's task is known by its name once it has arrived.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        asyncio.run(serve(own_setup, _tell_parent))
    except EvotickError as error:
        report({"error": str(error)})

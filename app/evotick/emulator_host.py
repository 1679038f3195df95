"""Serve an experiment's simulated robot and chip over the real protocols. Runs as a process of its own."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack

import msgspec

from evotick.emulation import Setup
from evotick_drivers.faults import FaultInjector
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.robots.emulator import RobotEmulator
from evotick_runtime.children import hear, read_orders, report
from evotick_runtime.errors import EvotickError
from evotick_runtime.seam import Body

_POSE_PERIOD_S = 0.02


async def serve(setup: Setup, on_ready: Callable[[Mapping[str, str], Body | None], None]) -> None:
    """Serve until cancelled. `on_ready` is given each device's URL, and the robot's body."""
    injectors = {device: FaultInjector(setup.faults, f"{device} {setup.seed}") for device in setup.devices}
    urls: dict[str, str] = {}
    body = setup.experiment.body(setup.seed) if "robot" in injectors else None
    async with AsyncExitStack() as stack:
        if "chip" in injectors:
            from evotick_sims.chip.model import ChipModel

            urls["chip"] = await stack.enter_async_context(
                serve_chip(ChipModel(setup.experiment.chip), injectors["chip"])
            )
        if "camera" in injectors:
            from evotick_drivers.camera.emulator import serve_camera
            from evotick_drivers.camera.numbered import numbered_frame

            urls["camera"] = await stack.enter_async_context(
                serve_camera(numbered_frame, injectors["camera"])
            )
        if body is not None:
            emulator = RobotEmulator(body, setup.model, setup.lockstep_s)
            urls["robot"] = await stack.enter_async_context(
                emulator.serve(injectors["robot"], serial=setup.serial)
            )
        on_ready({device: urls[device] for device in setup.devices}, body)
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
    while hear():
        pass
    os._exit(0)


if __name__ == "__main__":
    orders = read_orders()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        asyncio.run(serve(msgspec.convert(orders, Setup), _tell_parent))
    except EvotickError as error:
        report({"error": str(error)})

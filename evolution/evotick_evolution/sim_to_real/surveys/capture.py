"""Take a survey's images with a live camera, while a person moves the robot."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import numpy as np

from evotick_drivers.camera.client import Camera
from evotick_evolution.sim_to_real.surveys.image_index import MAX_SHOTS, name_for
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.output import write_atomically
from evotick_runtime.process.blocking import run_blocking

_FRAME_WAIT_S = 5.0


def film(
    url: str, folder: Path, size_cm: tuple[float, float], step_cm: float, settle_s: float, ask: Callable[[str], object]
) -> None:
    """Images that are already in the folder are skipped. `ask` returns once the robot is in place."""
    if not (0 < step_cm < 1e4 and min(size_cm) > 0 and 2 * size_cm[0] * size_cm[1] / step_cm**2 <= MAX_SHOTS):
        raise InputError(f"the room's size and the step must be positive, and come to at most {MAX_SHOTS} images")
    xs, ys = (
        np.arange(min(step_cm, side / 2), side - step_cm / 2 + 1e-9, step_cm).tolist() or [side / 2] for side in size_cm
    )
    stations = [(x, y, facing) for facing in "ns" for row, y in enumerate(ys) for x in xs[:: 1 - row % 2 * 2]]
    run_blocking(_snapshot(url, 0))  # A wrong address shows before anyone is sent to the robot.
    for number, (x_cm, y_cm, facing) in enumerate(stations, 1):
        if not (file := folder / name_for(x_cm, y_cm, facing)).exists():
            way = "north, along +y" if facing == "n" else "south, along -y"
            ask(f"{number} of {len(stations)}: put the robot at x = {x_cm:g}, y = {y_cm:g} cm, facing {way}")
            write_atomically(file, run_blocking(_snapshot(url, settle_s)))


async def _snapshot(url: str, settle_s: float) -> bytes:
    """Wait out the video's delay, so that the frame shows the new place and no hand."""
    camera = Camera(url)
    try:
        await camera.start(RealClock(), 1.0)
        await asyncio.sleep(settle_s)
        return (await asyncio.wait_for(camera.frame_after(camera.received), _FRAME_WAIT_S)).jpeg
    except TimeoutError:
        raise DeviceError("the camera has stopped; the same command continues the survey") from None
    finally:
        await camera.close()

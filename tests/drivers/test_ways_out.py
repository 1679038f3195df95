"""A real process drives an emulated robot and comes to a bad end. The robot must stop."""

import asyncio
import os
import signal
import sys
from contextlib import asynccontextmanager

import psutil
import pytest

from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import DeviceError
from rigs import FORWARD, Wheels, eventually, is_alive, port_of, python_process, started

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

PROGRAM = """
import asyncio, pathlib, signal, sys, time
from evotick_drivers.robots.client import Robot
from evotick_runtime.loop import run_loop

signal.signal(signal.SIGINT, signal.default_int_handler)  # Whatever the test runner inherited.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGWINCH, lambda *_: time.sleep(1000))  # The test's way to block the loop.
asyncio.run(run_loop(Robot(sys.argv[1]), lambda _: {"left": 0.5, "right": 0.5}, rate_hz=10))
"""


@asynccontextmanager
async def driving(model, serial=False):
    emulator = RobotEmulator(Wheels(), model)
    async with (
        emulator.serve(serial=serial) as url,
        python_process("-c", PROGRAM, url, start_new_session=True) as process,
    ):
        await eventually(lambda: emulator.firmware.speeds != (0, 0))
        guards = psutil.Process(process.pid).children()
        yield process, emulator.firmware, guards
        if process.returncode is None:
            process.kill()
        await eventually(lambda: not any(map(is_alive, guards)))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"])
async def test_a_signal_stops_the_robot_before_the_process_ends(name):
    number = signal.Signals[name]
    async with driving("kjunior") as (process, firmware, _):
        heard, handle = [], firmware.handle
        firmware.handle = lambda line: heard.append(line) or handle(line)
        os.killpg(process.pid, number)
        assert await process.wait() == (-number if name == "SIGINT" else 128 + number)
        assert heard[-1] == b"D,0,0"


@pytest.mark.parametrize(("model", "serial"), [("kjunior", False), ("khepera", False), ("epuck", True)])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
async def test_a_killed_or_frozen_process_leaves_no_robot_driving(model, serial, name):
    async with driving(model, serial) as (process, firmware, guards):
        assert len(guards) == (model != "kjunior")
        os.killpg(process.pid, signal.Signals[name])
        await eventually(lambda: firmware.speeds == (0, 0), within_s=5)


async def test_a_blocked_loop_stops_the_robot_over_its_own_connection():
    async with driving("koala") as (process, firmware, (guard,)):
        guard.suspend()  # So that only the watchdog thread can do it.
        try:
            process.send_signal(signal.SIGWINCH)
            await eventually(lambda: firmware.speeds == (0, 0), within_s=5)
        finally:
            guard.resume()


async def test_the_guard_stays_to_stop_a_robot_whose_link_returns_after_the_run():
    emulator = RobotEmulator(Wheels(), "khepera")
    async with emulator.serve() as url:
        robot = Robot(f"{url}&timeout=5")
        await robot.start(RealClock(), 0.1)
        await robot.drive(FORWARD)
    await robot.close()
    await asyncio.sleep(0.2)
    assert emulator.firmware.speeds == (5, 5)
    async with emulator.serve(port=port_of(url)):
        await eventually(lambda: emulator.firmware.speeds == (0, 0))
        await eventually(lambda: not own_guards())


async def test_a_robot_is_not_driven_once_its_guard_has_gone():
    emulator = RobotEmulator(Wheels(), "khepera")
    async with emulator.serve() as url, started(Robot(f"{url}&timeout=5")) as robot:
        (guard,) = own_guards()
        guard.kill()
        await eventually(lambda: not guard.is_running())
        with pytest.raises(DeviceError, match="guard process has ended"):
            await robot.drive(FORWARD)
        await robot.stop()
    assert emulator.firmware.drive_commands == 1


def own_guards():
    guards = []
    for child in psutil.Process().children():
        try:
            guards += [child] if "evotick_drivers.robots.guard" in child.cmdline() else []
        except psutil.NoSuchProcess:
            continue
    return guards

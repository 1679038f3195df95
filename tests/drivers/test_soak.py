"""Robots and chips under a thousand seeded faults, through the real loop."""

import asyncio
import gc
import sys
from collections import Counter

import psutil
import pytest

from evotick_drivers.fpta.controller import FptaController
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_runtime.chip import Wiring
from evotick_runtime.loop import run_loop
from evotick_runtime.safety import Limits, hold_s
from rigs import Collector, Wheels, WireChip, eventually, with_option

RATE_HZ = 200
FAULTS = Faults(jitter_s=0.001, stall=0.06, stall_s=0.045, split=0.06, garble=0.06, disconnect=0.04)
WIRING = Wiring(("ir_left", "ir_right"), (0, 1), ("left", "right"), (47, 46))


class Rig:
    """Every tick senses a value of its own, so a reply to any other request would show."""

    def __init__(self, model, serial, seed):
        self.body, self.serial = Wheels(), serial
        self.emulator = RobotEmulator(self.body, model)
        self.injectors = FaultInjector(seed=seed), FaultInjector(seed=-seed - 100)
        self.seen = Collector(self.check_and_change)
        self.good_ticks = self.unrenewed_s = self.renewed_s = self.drive_commands = 0
        self.body.drive = self.note_unrenewed_driving

    def check_and_change(self, tick):
        if tick.acted:
            assert tick.observation["ir_left"] == pytest.approx(self.body.levels["ir_left"], abs=0.0006)
        if not tick.fault:
            assert tick.inner["pin_47_v"] == tick.observation["ir_left"] * 5
            self.good_ticks += 1
        self.body.levels["ir_left"] = len(self.seen.ticks) % 250 / 250

    async def note_unrenewed_driving(self, command):
        firmware = self.emulator.firmware
        if firmware.drive_commands != self.drive_commands:
            self.drive_commands, self.renewed_s = firmware.drive_commands, firmware.now_s
        if any(command.values()):
            self.unrenewed_s = max(self.unrenewed_s, firmware.now_s - self.renewed_s)

    def inject(self, faults):
        for injector in self.injectors:
            injector.faults = faults

    async def run(self):
        async with (
            self.emulator.serve(self.injectors[0], serial=self.serial) as robot_url,
            serve_chip(WireChip(), self.injectors[1]) as chip_url,
        ):
            robot = Robot(with_option(robot_url, "timeout=0.03"))
            chip = FptaController(chip_url, bytes(768), WIRING, timeout_s=5)
            await run_loop(robot, chip, rate_hz=RATE_HZ, observers=[self.seen], limits=Limits(call_s=0.035))


def injected(rigs):
    return sum((injector.counts for rig in rigs for injector in rig.injectors), Counter())


async def all_make_progress(rigs):
    before = [rig.good_ticks for rig in rigs]
    await eventually(lambda: all(rig.good_ticks > count + 5 for rig, count in zip(rigs, before, strict=True)))


async def direct(rigs):
    await all_make_progress(rigs)
    for rig in rigs:  # First an outage longer than the dead-man time, with the wheels turning.
        rig.injectors[0].faults = Faults(stall=1.0, stall_s=0.6)
    await asyncio.sleep(0.5)
    for rig in rigs:
        rig.inject(FAULTS)
    await eventually(lambda: injected(rigs).total() >= 1000, within_s=120)
    for rig in rigs:
        rig.inject(Faults())
    await all_make_progress(rigs)
    for rig in rigs:
        rig.seen.request_stop()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
async def test_a_thousand_faults():
    gc.collect()
    descriptors = psutil.Process().num_fds()
    links = [("kjunior", False), ("kjunior", True), ("khepera", False), ("epuck", True)]
    rigs = [Rig(model, serial, seed) for seed, (model, serial) in enumerate(links)]
    async with asyncio.TaskGroup() as group:
        for work in (*(rig.run() for rig in rigs), direct(rigs)):
            group.create_task(work)

    assert min(injected(rigs)[kind] for kind in ("stall", "split", "garble", "disconnect")) > 100
    assert all(rig.emulator.firmware.speeds == (0, 0) for rig in rigs)
    assert all(0.1 < rig.unrenewed_s <= hold_s(1 / RATE_HZ) for rig in rigs[:2])
    await eventually(lambda: psutil.Process().num_fds() <= descriptors)

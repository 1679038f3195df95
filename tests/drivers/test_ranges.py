"""A reading that no working device could give is a fault, whatever the device."""

import json

import pytest

from evotick_drivers.fpta.controller import FptaController
from evotick_drivers.robots.client import Robot
from evotick_runtime.chip import Wiring
from evotick_runtime.clocks import RealClock, VirtualClock
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Channel
from evotick_runtime.loop import run_loop
from rigs import FORWARD, REST, Scripted, Wheels, forward, line_server

WIRING = Wiring(("ir_left",), (0,), ("left", "right"), (47, 46))
VERSIONS = {"B": b"b,5.02,5.01\r\n", "V": b"v,Version 1.2.2\r\n"}


@pytest.mark.parametrize(
    ("volts", "command"),
    [([-9999, -9999], REST), ([1250, 1250], REST), ([2.5, 5.6], REST), ([-0.03, 5.04], {"left": 1, "right": -1})],
)
async def test_a_chip(volts, command):
    async def chip(line):
        results = {"get": volts}
        replies = [{"jsonrpc": "2.0", "id": c["id"], "result": results.get(c["method"])} for c in json.loads(line)]
        return json.dumps(replies).encode() + b"\n"

    body = Wheels()
    async with line_server(chip) as url:
        controller = FptaController(url, bytes(768), WIRING, timeout_s=5)
        summary = await run_loop(body, controller, rate_hz=10, ticks=1, clock=VirtualClock())
    assert body.driven == [command, REST]
    assert ("far outside its range of 0 to 5" in (summary.fault or "")) == (command == REST)


async def sensed_by(options, **replies):
    script = Scripted(**VERSIONS, N=b"n" + b",0" * 8 + b"\r\n", O=b"o" + b",0" * 8 + b"\r\n")
    async with line_server(script) as url:
        robot = Robot(f"{url}?timeout=5&{options}")
        await robot.body.connect(RealClock())
        script.replies |= {
            letter: b"%s%s\r\n" % (letter.lower().encode(), b",%d" % raw * 8) for letter, raw in replies.items()
        }
        try:
            return {name: reading.value for name, reading in (await robot.sense()).items()}
        finally:
            await robot.close()


@pytest.mark.parametrize("replies", [{"N": -9999}, {"N": 4095}, {"O": 65535}])
async def test_a_robot(replies):
    with pytest.raises(DeviceError, match="far outside its range of 0 to 1023"):
        await sensed_by("model=khepera&with=light", **replies)


async def test_a_robots_small_errors_are_clamped():
    assert (await sensed_by("model=epuck", N=-40))["ir_front"] == 0
    assert (await sensed_by("model=khepera&with=light", O=530))["light_front"] == 0


async def test_an_epucks_darkness_is_its_full_scale():
    assert (await sensed_by("model=epuck&with=light", O=2500))["light_front"] == pytest.approx(0.39, abs=0.001)


@pytest.mark.parametrize(
    ("limits", "value", "command"),
    [
        ({"low": 0, "high": 1}, 1.05, FORWARD),
        ({"low": 0, "high": 1}, 812, REST),
        ({"low": 0}, -9999, REST),
        ({}, 1e30, FORWARD),
    ],
)
async def test_a_users_own_body(limits, value, command):
    body = Wheels()
    body.senses, body.levels = [Channel("level", **limits)], {"level": value}
    await run_loop(body, forward, rate_hz=10, ticks=1, clock=VirtualClock())
    assert body.driven == [command, REST]

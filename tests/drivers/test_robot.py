import asyncio
import math
import sys
import time
from itertools import permutations

import pytest

from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.robots.sercom.models import MODELS
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_runtime.clocks import RealClock, VirtualClock
from evotick_runtime.errors import DeviceError, EvotickError, InputError
from evotick_runtime.loop import run_loop
from evotick_runtime.wheeled import IR_CHANNELS
from rigs import (
    FORWARD,
    REST,
    Collector,
    Scripted,
    Wheels,
    eventually,
    first_success,
    forward,
    line_server,
    port_of,
    refusing_port,
    started,
    with_option,
)

KJUNIOR_N = b"n,0000,0012,0873,0009,0000,0000,0950,0948,0951,0947\r\n"
links = pytest.mark.parametrize(
    "serial",
    [False, pytest.param(True, marks=pytest.mark.skipif(sys.platform == "win32", reason="needs a pty"))],
    ids=["tcp", "serial"],
)


async def values(robot):
    return {name: reading.value for name, reading in (await robot.sense()).items()}


async def test_a_kjunior_on_literal_bytes():
    script = Scripted(N=b"\r\nK-Junior v2 Operating System\r\n" + KJUNIOR_N)
    async with line_server(script) as url, started(Robot(f"{url}?timeout=5")) as robot:
        assert list((await values(robot)).items()) == [
            (channel.name, raw / 1023) for channel, raw in zip(IR_CHANNELS, (0, 12, 873, 9, 0, 0), strict=True)
        ]
        for left, right in ((0.5, -0.5), (0.125, 0.375), (9, -9)):
            await robot.drive({"right": right, "left": left})
        with pytest.raises(EvotickError, match="nan"):
            await robot.drive({"left": math.nan, "right": 0})
        await robot.stop()
    assert script.heard == [b"N", b"A,0,0,5", b"N", b"A,10,-10,5", b"A,2,8,5", b"A,20,-20,5", b"D,0,0"]


@pytest.mark.parametrize(
    ("options", "reply", "raw", "drive"),
    [
        ("model=khepera", b"n,1,2,3,4,5,6,8,7", [1, 2, 4, 5, 6, 8], b"D,10,-5"),
        (
            "model=koala&full_drive=40",
            b"n,1,2,3,4,5,6,7,8,9,0,0,12,13,0,0,0",
            [6, 4, 9, 12, 13, 8],
            b"D,40,-20",
        ),
        ("model=epuck", b"n,1,2,3,4,-5,6,7,8,99,99", [6, 7, 8, 2, 3, 4], b"D,620,-310"),
    ],
)
async def test_other_robots_on_literal_bytes(options, reply, raw, drive):
    script = Scripted(N=reply + b"\r\n", B=b"b,5.02,5.01\r\n", V=b"v,Version 1.2.2 August 2008\r\n")
    async with line_server(script) as url, started(Robot(f"{url}?timeout=5&{options}")) as robot:
        sensed = await values(robot)
        await robot.drive({"left": 1, "right": -0.5})
        await robot.stop()
    assert [round(sensed[channel.name] * robot.body.model.full_scale) for channel in IR_CHANNELS] == raw
    assert list(sensed) == [channel.name for channel in robot.senses]
    assert [line for line in script.heard if line not in b"BV"] == [b"N", b"N", drive, b"D,0,0"]


async def test_the_k213_camera():
    script = Scripted(N=b"n,0,0,0,0,0,0,0,0\r\n", B=b"b,5.02,5.01\r\n", T=b"t,2,n,51" + b",255" * 63 + b"\r\n")
    async with line_server(script) as url:
        robot = Robot(f"{url}?model=khepera&with=k213")
        await robot.body.connect(RealClock())
        sensed = await values(robot)
        await robot.close()
    assert (script.heard[-1], sensed["pixel_0"], sensed["pixel_63"]) == (b"T,2,N", 0.2, 1.0)


@links
@pytest.mark.parametrize("model", MODELS)
async def test_each_driver_runs_its_emulator_in_lockstep(model, serial):
    body, seen = Wheels(), Collector()
    body.levels["ir_front_left"] = 1.0
    async with RobotEmulator(body, model, lockstep_s=0.2).serve(serial=serial) as url:
        robot = Robot(with_option(url, "timeout=5"))
        await run_loop(robot, forward, rate_hz=5, ticks=4, clock=VirtualClock(), observers=[seen])
    assert body.driven == [FORWARD] * 4 + [REST]
    assert [seen.ticks[-1].observation[channel.name] for channel in IR_CHANNELS] == [0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(("real", "named"), list(permutations(MODELS, 2)))
async def test_a_robot_of_another_kind_is_named_and_never_driven(real, named):
    emulator, heard = RobotEmulator(Wheels(), real), set()
    handle = emulator.firmware.handle
    emulator.firmware.handle = lambda line: heard.add(line) or handle(line)
    async with emulator.serve() as url:
        with pytest.raises(InputError, match=rf"URL with \?model={real}$"):
            await run_loop(Robot(f"{url.partition('?')[0]}?model={named}&timeout=5"), forward, rate_hz=10)
    assert heard <= {b"N", b"B", b"V"}


async def test_an_epuck_that_sends_ten_values_is_no_kjunior():
    script = Scripted(N=b"n,1,2,3,4,5,6,7,8,0,0\r\n", V=b"v,Version 1.2.2\r\n")
    async with line_server(script) as url:
        with pytest.raises(InputError, match="answers as the model epuck"):
            await run_loop(Robot(f"{url}?timeout=5"), forward, rate_hz=10)
    assert script.heard == [b"N", b"B", b"V"]


async def test_a_robot_that_proves_no_kind_is_not_driven(monkeypatch):
    monkeypatch.setattr("evotick_drivers.robots.sercom.client.HANDSHAKE_S", 0.1)
    script = Scripted(N=b"n,1,2,3,4,5,6,7,8\r\n")
    async with line_server(script) as url:
        with pytest.raises(DeviceError, match="did not answer V as the model epuck does"):
            await run_loop(Robot(f"{url}?model=epuck&timeout=5"), forward, rate_hz=10)
    assert set(script.heard) == {b"N", b"B", b"V"}


async def test_a_robot_that_is_swapped_while_the_link_is_down_is_noticed():
    async with RobotEmulator(Wheels(), "epuck").serve() as url:
        robot = Robot(f"{url}&timeout=5")
        await robot.body.connect(RealClock())
    async with RobotEmulator(Wheels(), "khepera").serve(port=port_of(url)):
        with pytest.raises(InputError, match="answers as the model khepera"):
            await first_success(robot.sense)
        await robot.close()


@pytest.mark.parametrize("reply", [b"Unknown Command ?!\r\n", b""], ids=["refused", "ignored"])
async def test_a_server_that_does_not_take_the_timed_drive(reply, caplog):
    script = Scripted(N=KJUNIOR_N, A=reply)
    async with line_server(script) as url, started(Robot(url)) as robot:
        await first_success(lambda: robot.drive(FORWARD))
        await robot.stop()
    assert b"D,10,10" in script.heard
    assert "no dead-man" in caplog.text


@pytest.mark.parametrize(("rate_hz", "count"), [(1000, 3), (10, 5), (5, 7), (0.2, 103)])
async def test_the_dead_man_outlasts_a_tick_at_any_rate(rate_hz, count):
    script = Scripted(N=KJUNIOR_N)
    async with line_server(script) as url, started(Robot(f"{url}?timeout=5"), 1 / rate_hz) as robot:
        await robot.drive(FORWARD)
    assert script.heard[-1] == b"A,10,10,%d" % count


async def test_a_rate_too_slow_for_the_dead_man_is_refused():
    async with line_server(Scripted(N=KJUNIOR_N)) as url:
        with pytest.raises(InputError, match=r"use 0\.2 Hz or more"):
            await run_loop(Robot(url), forward, rate_hz=0.1)


async def test_an_unreachable_robot_is_one_clear_error(tmp_path):
    with refusing_port() as port:
        for url, cause in (
            (f"tcp://127.0.0.1:{port}", "refused"),
            (f"serial://{tmp_path}/tty", "No such file"),
        ):
            with pytest.raises(DeviceError, match=f"cannot reach the robot at {url}: .*{cause}"):
                await run_loop(Robot(url), forward, rate_hz=10)


@links
async def test_a_late_reply_never_answers_the_next_call(serial):
    body, injector = Wheels(), FaultInjector()
    async with (
        RobotEmulator(body, "kjunior").serve(injector, serial=serial) as url,
        started(Robot(f"{url}?timeout=0.1")) as robot,
    ):
        injector.faults = Faults(latency_s=0.15)
        with pytest.raises(DeviceError, match="did not answer within 100 ms"):
            await robot.sense()
        injector.faults, body.levels["ir_left"] = Faults(), 1.0
        assert (await first_success(lambda: values(robot)))["ir_left"] == 1.0


@links
async def test_a_stop_from_another_thread_leaves_the_transport_alone(serial, monkeypatch):
    emulator = RobotEmulator(Wheels())
    async with emulator.serve(serial=serial) as url, started(Robot(f"{url}?timeout=5"), period_s=5) as robot:
        await robot.drive(FORWARD)
        with monkeypatch.context() as patch:
            patch.setattr(robot.body._session.link._connection.transport, "write", None)
            await asyncio.to_thread(robot.halt)
            await eventually(lambda: emulator.firmware.speeds == (0, 0), within_s=5)
        assert (await values(robot))["ir_front"] == 0


async def test_a_stop_goes_out_even_when_no_reply_comes_back():
    script = Scripted(N=KJUNIOR_N)
    async with line_server(script) as url, started(Robot(f"{url}?timeout=0.05")) as robot:
        script.replies = dict.fromkeys("ADENO", b"")
        for _ in range(3):
            script.heard.clear()
            with pytest.raises(DeviceError):
                await robot.drive(REST)
            await eventually(lambda: script.heard == [b"D,0,0"])


async def test_calls_fail_fast_while_the_server_is_down_and_are_not_replayed():
    script = Scripted(N=KJUNIOR_N)
    async with line_server(script) as url:
        robot = Robot(f"{url}?timeout=30")
        await robot.start(RealClock(), 0.1)
    began_s = time.monotonic()
    while time.monotonic() - began_s < 1.0:
        with pytest.raises(DeviceError, match="lost the robot"):
            await robot.drive(FORWARD)
        await asyncio.sleep(0.05)
    script.heard.clear()
    async with line_server(script, port_of(url)):
        assert (await first_success(lambda: values(robot)))["ir_front"] == 873 / 1023
        await robot.close()
    assert script.heard == [b"N"]


async def test_a_connection_that_goes_silent_is_replaced():
    script, deaf_tasks = Scripted(N=KJUNIOR_N), set()

    async def reply_to(line):  # Each connection has its own task.
        if not script.replies and not deaf_tasks:
            deaf_tasks.add(asyncio.current_task())
            script.replies = {"N": KJUNIOR_N}
        return b"" if asyncio.current_task() in deaf_tasks else await script(line)

    async with line_server(reply_to) as url, started(Robot(url)) as robot:
        script.replies = {}
        assert (await first_success(lambda: values(robot)))["ir_front"] == 873 / 1023
    assert deaf_tasks


async def test_retries_are_bounded_while_ticks_go_on():
    script, hang_ups = Scripted(N=KJUNIOR_N), []

    async def reply_to(line):
        if len(seen.ticks) >= 2 and not finished:
            hang_ups.append(line)
            raise ConnectionResetError
        return await script(line)

    def on_tick(tick):
        nonlocal finished
        if finished := tick.observation.t_s >= 1.0:
            seen.request_stop()

    seen, finished = Collector(on_tick), False
    async with line_server(reply_to) as url:
        summary = await run_loop(Robot(url), forward, rate_hz=100, observers=[seen])
    assert 2 <= len(hang_ups) <= 10
    assert summary.faults > len(hang_ups)
    assert script.heard[-1] == b"D,0,0"


async def test_a_stop_that_cannot_be_delivered_is_reported():
    async with line_server(Scripted(N=KJUNIOR_N)) as url:
        robot = Robot(f"{url}?timeout=5")
        await robot.start(RealClock(), 0.1)
        await robot.drive(FORWARD)
    with pytest.raises(DeviceError, match=r"lost the robot.*dead-man timer stops it"):
        await robot.stop()
    await robot.close()

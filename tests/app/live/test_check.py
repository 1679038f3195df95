import json

import pytest

import evotick
from evotick_drivers.camera.emulator import serve_camera
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.transport.faults import FaultInjector, Faults
from numbered_frames import numbered_frame
from rigs import Wheels, WireChip, line_server, python_process, refusing_port


def test_the_chip_model_passes_sixteen_rows_through_the_driver(devices):
    result = evotick.check(chip=devices.chip, camera=devices.camera).to_dict()
    assert result["ok"]
    assert result["chip"]["pass_through_error_v"] < 0.02
    assert (result["camera"]["width"], result["camera"]["height"]) == (188, 120)


async def test_a_broken_row_fails_the_chip():
    class Cracked(WireChip):
        def get(self, pins):
            return super().get([43 if pin == 44 else pin for pin in pins])

    async with serve_chip(Cracked()) as url:
        checkup = await evotick.check_async(chip=url)
    assert (checkup.ok, checkup.max_rate_hz) == (False, None)
    assert "chip: FAILED: rows [3]" in str(checkup)


async def test_a_robot_is_only_read_and_its_latency_bounds_the_rate():
    emulator, heard = RobotEmulator(Wheels()), set()
    handle = emulator.firmware.handle
    emulator.firmware.handle = lambda line: heard.add(line) or handle(line)
    async with emulator.serve(FaultInjector(Faults(latency_s=0.02))) as url:
        result = (await evotick.check_async(robot=f"{url}?timeout=5")).to_dict()
    assert heard == {b"N"}
    assert result["robot"]["round_trip_ms"]["p50"] >= 20
    assert result["max_rate_hz"] == pytest.approx(400 / result["robot"]["round_trip_ms"]["max"], rel=0.05)


@pytest.mark.parametrize(("level", "ok"), [(0.5, True), (812, False)])
def test_a_users_own_body_is_read_and_never_driven(level, ok):
    body = Wheels()
    body.levels["ir_left"] = level
    assert evotick.check(robot=body).ok == ok
    assert (body.driven, body.closed) == ([], True)


async def test_a_camera_that_is_too_slow_for_a_run_fails():
    async with serve_camera(numbered_frame, rate_hz=1) as url:
        checkup = await evotick.check_async(camera=url)
    assert "raise the camera's frame rate, or run with --rate 2" in checkup.findings["camera"].problem


async def test_a_link_that_garbles_replies_fails():
    replies = iter([b"n" + b",0000" * 10] * 5)

    async def spoiling(_line):
        return next(replies, b"n,\xff") + b"\r\n"

    async with line_server(spoiling) as url:
        checkup = await evotick.check_async(robot=f"{url}?timeout=5")
    assert "5 of 8 requests failed" in checkup.findings["robot"].problem


async def test_each_device_is_reported_and_a_failure_exits_1():
    async with serve_chip(WireChip()) as chip:
        with refusing_port() as port:
            arguments = ("check", "--robot", f"tcp://127.0.0.1:{port}", "--chip", chip, "--json")
            async with python_process("-m", "evotick", *arguments) as process:
                stdout, stderr = await process.communicate()
    result = json.loads(stdout)
    assert (process.returncode, result["ok"], result["robot"]["ok"], result["chip"]["ok"]) == (
        1,
        False,
        False,
        True,
    )
    assert stderr.startswith(b"error: robot: cannot reach")

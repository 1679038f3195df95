import asyncio
import json
import signal
import sys

import psutil
import pytest

import evotick
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_evolution.envs.robots import simulated_robot
from evotick_sims.trials import Trial
from rigs import Collector, Wheels, WireChip, eventually, forward, is_alive, python_process, refusing_port

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


def command(*arguments):
    return python_process("-m", "evotick", *map(str, arguments))


async def finished(process):
    stdout, stderr = await process.communicate()
    assert b"Traceback" not in stderr
    return process.returncode, json.loads(stdout.splitlines()[-1]) if stdout else None, stderr.decode()


async def until_running(process):
    while b"running" not in (line := await process.stderr.readline()):
        assert line


@pytest.mark.parametrize("kind", ["chip_champion", "network_champion"])
def test_a_champion_gives_the_same_trace_over_the_wire_as_in_process(kind, request):
    champion = evotick.load_champion(request.getfixturevalue(kind))
    wired, direct = Collector(), Collector()
    options = {"rate_hz": 5, "seconds": 20}
    evotick.run(champion, seed=3, clock=evotick.VirtualClock(), observers=[wired], **options)
    body, controller = simulated_robot(champion.experiment, (), Trial((3,))), champion.controller(Trial((3,)))
    evotick.run(controller, robot=body, clock=evotick.VirtualClock(), observers=[direct], **options)
    assert len({tuple(tick.observation.values()) for tick in direct.ticks}) > 20
    for ours, theirs in zip(wired.ticks, direct.ticks, strict=True):
        assert dict(ours.observation) == pytest.approx(dict(theirs.observation), abs=1e-9)
        assert ours.command == pytest.approx(theirs.command, abs=1e-4)


async def test_the_emulated_robots_path_and_camera_reach_the_observers():
    def until_it_has_moved(tick):
        places = {tick.inner["x_cm"] for tick in seen.ticks if "x_cm" in tick.inner}
        if len(places) >= 3:
            seen.request_stop()

    seen, children = Collector(until_it_has_moved), psutil.Process().children()
    summary = evotick.run(forward, camera="emulator", seconds=20, observers=[seen])  # As in a notebook.
    assert (summary.rate_hz, summary.ending) == (5, "stopped")
    assert seen.ticks[-1].inner.keys() >= {"x_cm", "y_cm", "heading_deg", "touching"}
    assert "camera_frame" in seen.ticks[0].observation
    assert seen.ticks[0].jpeg.startswith(b"\xff\xd8")
    assert "arena" in seen.info.scene
    assert set(psutil.Process().children()) <= set(children)


async def test_run_prints_its_summary_and_records(chip_champion, tmp_path):
    arguments = (
        "--seconds",
        1,
        "--rate",
        20,
        "--record",
        tmp_path / "run.mcap",
        "--model",
        "epuck",
        "--json",
    )
    async with command("run", chip_champion, *arguments) as process:
        status, result, _ = await finished(process)
    assert (status, result["ticks"] + result["skipped"], result["ending"]) == (0, 20, "finished")
    assert list(result["lateness_ms"]) == ["p50", "p99", "max"]
    async with command("replay", tmp_path / "run.mcap", "--json") as process:
        assert (await finished(process))[1]["ticks"] == result["ticks"]


@posix
async def test_a_signal_ends_run_with_a_stop_and_a_summary(chip_champion):
    emulator = RobotEmulator(Wheels())
    async with (
        emulator.serve() as robot,
        serve_chip(WireChip()) as chip,
        command("run", chip_champion, "--robot", robot, "--chip", chip, "--json") as process,
    ):
        await eventually(lambda: emulator.firmware.speeds == (20, 20))
        process.terminate()
        status, result, _ = await finished(process)
        assert (status, result["ending"], emulator.firmware.speeds) == (0, "SIGTERM", (0, 0))


async def test_a_run_that_ends_without_its_chip_is_a_device_fault(chip_champion):
    emulator, injector = RobotEmulator(Wheels()), FaultInjector()
    async with (
        emulator.serve() as robot,
        serve_chip(WireChip(), injector) as chip,
        command("run", chip_champion, "--robot", robot, "--chip", chip, "--seconds", 1.5, "--json") as process,
    ):
        await eventually(lambda: emulator.firmware.speeds == (20, 20))
        injector.faults = Faults(disconnect=1.0)
        status, result, message = await finished(process)
    assert status == 1
    assert result["faults"] > 0
    assert "error: the run ended in a fault: lost the chip" in message


async def test_the_emulator_dies_with_its_parent(chip_champion):
    async with command("run", chip_champion) as process:
        await until_running(process)
        (emulator,) = psutil.Process(process.pid).children()
        process.kill()
        await eventually(lambda: not is_alive(emulator))


@posix
async def test_emulate_serves_until_it_is_signalled():
    async with command("emulate", "--seed", 2, "--lockstep", "--set", "robot.deadband=4", "--json") as process:
        urls = json.loads(await process.stdout.readline())
        assert list(urls) == ["robot", "chip", "camera"]
        summary = await evotick.run_async(forward, robot=urls["robot"], seconds=2, clock=evotick.VirtualClock())
        assert summary.ticks == 20
        process.send_signal(signal.SIGTERM)
        assert (await finished(process))[0] == 0


async def test_mistakes_exit_2_and_unreachable_devices_exit_1(chip_champion):
    async def outcome(*arguments):
        async with command(*arguments) as process:
            status, _, message = await finished(process)
        return status, message.splitlines()[-1]

    with refusing_port() as port:
        url = f"tcp://127.0.0.1:{port}"
        rate, fault, lost = await asyncio.gather(
            outcome("run", chip_champion, "--rate", 0),
            outcome("emulate", "--fault", "lag=1"),
            outcome("run", chip_champion, "--robot", url, "--chip", url),
        )
    assert (rate[0], fault[0], lost[0]) == (2, 2, 1)
    assert "the rate must be" in rate[1]
    assert "latency_s" in fault[1]
    assert lost[1].startswith(f"error: cannot reach the chip at {url}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"robot": Wheels(), "camera": "emulator"}, "emulated camera"),
        ({"robot": Wheels(), "faults": "wifi"}, "this run uses none"),
        ({"robot": Wheels(), "model": "koala"}, r"add \?model=koala"),
        ({"robot": Wheels}, "instance of a Body"),
        ({"chip": "unused"}, "only an fpta champion"),
        ({"model": "roomba"}, "unknown robot model"),
        ({"seed": -1}, "seed"),
        ({"settings": {"arena.start_cm": [1, 1]}}, "start"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(evotick.InputError, match=message):
        evotick.run(forward, seconds=0.1, **options)


def test_a_champion_is_refused_a_body_without_its_senses(network_champion):
    body = Wheels()
    body.senses = body.senses[:5]
    with pytest.raises(evotick.InputError, match="lacks: ir_rear"):
        evotick.run(network_champion, robot=body, seconds=0.1)

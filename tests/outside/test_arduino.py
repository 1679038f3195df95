"""The rover's sketch, built on the real Arduino core and run in libsimavr."""

import asyncio
import os
import subprocess
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.rover.protocol import fields_of, sentence
from evotick_evolution.analysis.codegen.statements import program_of
from evotick_evolution.firmware.description import USUAL
from evotick_evolution.firmware.memory import bytes_needed
from evotick_runtime.interfaces import Observation
from rigs import Collector, eventually, started

CORE = Path("/usr/share/arduino/hardware/arduino/avr")
BOARDS = {
    "uno": ("atmega328p", "standard"),
    "nano": ("atmega328p", "eightanaloginputs"),
    "mega": ("atmega2560", "mega"),
}
KIT_PINS = ["D5", "D7", "B0", "D6", "B1", "B2"]
"""Each motor's PWM, forward and backward pins, as the Uno's chip names them."""
SURROUNDINGS = "adc 0 1350\nadc 1 300\necho B3 B4 870\npulse D2 136000\npulse D3 68000\n"
"""20 cm on the left, 90 on the right and 15 ahead; the wheels turn at half of the top speed, and at all of it."""


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("avr")

    def run(*words):
        done = subprocess.run([*map(str, words)], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    def flags(board):
        mcu, variant = BOARDS[board]
        sizes = "-Os", "-ffunction-sections", "-fdata-sections", "-DF_CPU=16000000L", "-DARDUINO=10807"
        return f"-mmcu={mcu}", *sizes, f"-I{CORE}/cores/arduino", f"-I{CORE}/variants/{variant}"

    @cache
    def core(board):
        # This compiler rejects WString.cpp, which the sketch does not use.
        sources = [each for each in (CORE / "cores/arduino").iterdir() if each.suffix in (".c", ".cpp", ".S")]
        objects = {f"{board}-{each.name}.o": each for each in sources if each.name != "WString.cpp"}
        for name, source in objects.items():
            run("avr-gcc", *flags(board), *["-std=gnu++11"] * (source.suffix == ".cpp"), "-c", source, "-o", name)
        run("avr-ar", "rcs", f"{board}.a", *objects)
        return f"{board}.a"

    def build(sketch, board):
        """Return the program, and its bytes of flash and of RAM."""
        language = "-std=gnu++11", "-fno-threadsafe-statics", "-Wall", "-x", "c++", sketch, "-x", "none"
        done = run(
            "avr-gcc",
            *flags(board),
            *language,
            core(board),
            "-Wl,--gc-sections",
            "-lm",
            "-o",
            elf := sketch.with_suffix(".elf"),
        )
        assert f"{sketch.name}:" not in done.stderr
        text, data, bss = map(int, run("avr-size", elf).stdout.split()[6:9])
        return elf, text + data, data + bss

    @cache
    def simulator():
        run("cc", "-O2", Path(__file__).with_name("board.c"), "-lsimavr", "-lelf", "-o", "board")
        return folder / "board"

    return SimpleNamespace(build=build, simulator=simulator)


@pytest.fixture
def board(tools, outside_program, tmp_path):
    outside_program("avr-gcc")

    @asynccontextmanager
    async def running(description=None, champion=None, model="uno", uart=0, pins=KIT_PINS, surroundings=SURROUNDINGS):
        import tty

        elf = tools.build(evotick.firmware(description, out=tmp_path / "sketch", champion=champion).sketch, model)[0]
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        line = tools.simulator(), BOARDS[model][0], elf, str(uart), str(ours), *pins
        process = await asyncio.create_subprocess_exec(*line, stdin=-1, stdout=-1, pass_fds=[ours])
        process.stdin.write(surroundings.encode())
        url, reports = f"serial://{os.ttyname(theirs)}?model=rover&timeout=2", []

        async def listen():
            async for each in process.stdout:
                if each.startswith(b"@"):
                    reports.append([*map(float, each.split()[1:])])

        listening = asyncio.create_task(listen())
        try:
            yield SimpleNamespace(url=url, reports=reports, port=theirs, tell=process.stdin.write)
        finally:
            process.kill()
            await listening
            await process.wait()
            os.close(ours), os.close(theirs)

    return running


async def duties(rover):
    """Each pin's share of the time high, from now on."""
    count = len(rover.reports)
    await eventually(lambda: len(rover.reports) > count + 7)
    return np.mean(rover.reports[count + 2 : count + 7], axis=0)[1:]


async def test_check_and_run_pass_through_its_uart(board):
    async with board() as rover:
        await eventually(lambda: len(rover.reports) > 30)
        senses = (await evotick.check_async(robot=rover.url)).findings["robot"].facts["senses"]
        assert not np.any(np.array(rover.reports)[:, 1:])
        champion = random_champion(draw=2, controller="mlp", robot="rover")
        summary = await evotick.run_async(champion, robot=rover.url, seconds=2, observers=[seen := Collector()])
        assert not (await duties(rover)).any()
    expected = {"ir_left_45": 0.5, "ir_0": 0.75, "ir_right_45": 0, "wheel_left": 0.5, "wheel_right": 1}
    assert senses == pytest.approx(expected, abs=0.02)
    assert summary.faults == 0
    driven = np.array([each[1:] for each in rover.reports if each[1]])
    commands = np.abs([*seen.ticks[-1].command.values()])
    assert np.median(driven, axis=0)[[0, 3]] == pytest.approx(commands * 160 / 255, abs=0.03)


async def test_its_pwm_follows_commands_and_it_stops_when_they_cease(board):
    async with board() as rover, started(Robot(rover.url)) as robot:
        for left, right in [(1, 0.5), (-0.25, -1), (0, 0.75)]:
            await robot.drive({"left": left, "right": right})
            expected = [each for share in (left, right) for each in (abs(share) * 160 / 255, share > 0, share < 0)]
            assert await duties(rover) == pytest.approx(np.array(expected, float), abs=0.02)
        assert (await robot.sense())["wheel_left"].value < 0
        await eventually(lambda: not any(rover.reports[-1][1:]))
        await robot.drive({"left": 1, "right": 1})
        await eventually(lambda: rover.reports[-1][2])
        await eventually(lambda: not any(rover.reports[-1][1:]))
    held_ms = 20 * sum(each[2] for each in rover.reports[-30:])
    assert held_ms == pytest.approx(450, abs=10)


async def test_it_ignores_whatever_is_not_a_sound_request(board):
    drive = sentence("A", 1, 200, 200, 400)
    bad = [
        drive.replace(b"200", b"201", 1),
        drive[1:],
        drive[:-4] + b"\n",
        b"D,10,10\nN\n",
        b"$" + b"9" * 99 + b"\n",
        b"$*00\n",
    ]
    bad += [
        sentence("A", 1, 200, 200),
        sentence("A", 1, 200, 200, 10**6),
        sentence("A", 1, 9, 9, 9, 9),
        sentence("A", 1, 9, 9, -1),
    ]
    async with board() as rover:
        for each in bad:
            os.write(rover.port, each)
            await duties(rover)
        os.write(rover.port, b"\xff\x00noise" + sentence("N", 77))
        reply = b""
        while not reply.endswith(b"\n"):
            reply += await asyncio.to_thread(os.read, rover.port, 1000)
    assert not np.any(np.array(rover.reports)[:, 1:])
    assert fields_of(reply.strip())[:2] == ["n", "77"]
    assert reply.count(b"$") == 1


async def test_a_mega_serves_another_stream_and_a_driver_with_two_pwm_pins(board, tmp_path):
    (file := tmp_path / "mega.toml").write_text(
        'board = "mega"\nstream = "Serial1"\nradius_cm = 9\nwheel_base_cm = 13\ntop_speed_cm_s = 30\n'
        "left = { forward = 13, backward = 4 }\nright = { pwm = 6, forward = 22 }\n"
        '[[sensor]]\nkind = "infrared"\nangle_deg = 180\npin = "A3"\ncm_volts = 12\n'
    )
    options = {"model": "mega", "uart": 1, "pins": ["B7", "G5", "H3", "A0"], "surroundings": "adc 3 1000\n"}
    async with board(file, **options) as rover, started(Robot(rover.url)) as robot:
        assert [channel.name for channel in robot.senses] == [*evotick.IR_NAMES, "ir_left_180"]
        assert (await robot.sense())["ir_rear"].value == pytest.approx(0.9, abs=0.01)
        await robot.drive({"left": -0.5, "right": 1})  # simavr shows PWM only on pins 4 and 13.
        assert await duties(rover) == pytest.approx([0, 0.5, 1, 1], abs=0.02)


@pytest.mark.parametrize("kind", ["mlp", "ctrnn"])
async def test_the_sketch_that_runs_alone_gives_the_librarys_commands(board, kind):
    champion = random_champion(
        draw=3, controller={"kind": kind, "inputs": [*evotick.IR_NAMES, "wheel_right"]}, robot="rover"
    )
    async with board(champion=champion) as rover:
        lines, text = [], b""
        while len(lines) < 25:
            *ended, text = (text + await asyncio.to_thread(os.read, rover.port, 1000)).split(b"\n")
            lines += ended
            rover.tell(b"adc 0 %d\nadc 1 %d\n" % (2700 - 70 * len(lines), 900 + 70 * len(lines)))
        with pytest.raises(evotick.InputError, match="runs a champion by itself"):
            await evotick.check_async(robot=rover.url)
    rows = np.array([fields_of(each)[1:] for each in lines], float)
    names = "ir_front_left", "ir_front", "ir_front_right", "wheel_left", "wheel_right"
    async with started(champion.controller()) as controller:
        for row in rows:
            readings = {name: evotick.Reading(value / 1000, 0) for name, value in zip(names, row, strict=False)}
            command = await controller.act(Observation(readings, 0, 0, 0.1))
            assert row[5:] == pytest.approx([255 * command["left"], 255 * command["right"]], abs=0.51)
    assert np.ptp(rows[:, 5:], axis=0).max() > 10
    assert next(each[0] for each in rover.reports if any(each[1:])) == pytest.approx(3020, abs=25)


@pytest.mark.parametrize(
    ("model", "controller"),
    [
        ("uno", "mlp"),
        ("nano", "ctrnn"),
        ("uno", {"kind": "mlp", "hidden": [24]}),
        ("uno", {"kind": "plastic", "hidden": 0}),
        ("mega", {"kind": "plastic", "hidden": 8}),
    ],
    ids=str,
)
def test_a_network_needs_no_more_memory_than_was_reckoned(tools, outside_program, tmp_path, model, controller):
    outside_program("avr-gcc")
    (file := tmp_path / "rover.toml").write_text(USUAL.read_text().replace('"uno"', f'"{model}"'))
    champion = random_champion(controller=controller, robot="rover")
    _, flash_bytes, ram_bytes = tools.build(
        evotick.firmware(file, out=tmp_path / "sketch", champion=champion).sketch, model
    )
    reckoned = bytes_needed(program_of(champion, 0.1), len(champion.needs))
    assert 0.65 * reckoned[0] < flash_bytes < reckoned[0]
    assert ram_bytes + 200 < reckoned[1]

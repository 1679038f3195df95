"""The Thymio's driver and its simulated body, against its makers' own simulator and virtual machine."""

import asyncio
import math

import numpy as np
import pytest

import evotick
from evotick_drivers.robots.client import Robot
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.arena import Arena
from playground import playground, simulated, trial
from rigs import FORWARD, Collector, python_process, reflex, started

HALL = Arena(400, 400, start_cm=(100, 200))
DRIVE = "import sys, evotick; evotick.run(lambda _: {'left': 1, 'right': 1}, robot=sys.argv[1])"


@pytest.fixture(autouse=True)
def _aseba(network, outside_program):
    for program in ("asebaplayground", "dbus-daemon", "dbus-send"):
        outside_program(program)


async def speed_cm_s(world):
    first = await world.pose()
    await asyncio.sleep(0.3)
    return abs((last := await world.pose())[1] - first[1]) / (last[0] - first[0])


async def until_speed(world, is_right):
    async with asyncio.timeout(60):
        while not is_right(await speed_cm_s(world)):
            pass


async def test_check_knows_it_and_a_run_reads_its_wheels():
    async with playground(HALL) as world:
        checkup = await evotick.check_async(robot=f"{world.url}&timeout=2")
        assert checkup.ok
        assert checkup.findings["robot"].facts["senses"]["ground_left"] > 0.5
        assert (await world.pose())[1] == 100 + 200j
        await asyncio.sleep(0.3)  # The playground crashes if one client leaves and another comes within one step.
        turning = {"left": 0.5, "right": 1}
        await evotick.run_async(lambda _: turning, robot=world.url, seconds=2, observers=[seen := Collector()])
        assert 0.5 < (await world.pose())[2] < 1.1  # 4 cm/s more on the right, 9.4 cm away, for 2 s.
        await until_speed(world, lambda cm_s: cm_s == 0)
    speeds = np.median([[tick.observation["wheel_left"], tick.observation["wheel_right"]] for tick in seen.ticks], 0)
    assert speeds == pytest.approx([0.5, 1], abs=0.05)


async def test_it_recovers_from_a_reversed_motor():
    async with playground(HALL) as world:
        options = {"robot": f"{world.url}&timeout=2", "schedule": [{"reversed_motors": ["left"]}], "seconds": 9}
        result = await evotick.adapt_async(reflex, settings={"robot": "thymio"}, **options)
        assert result.diagnosis == ("the left motor is reversed",)
        assert abs((await world.pose())[1] - (100 + 200j)) > 20


async def test_it_stops_by_itself_when_its_program_is_killed():
    async with playground(HALL) as world, python_process("-c", DRIVE, world.url) as process:
        await until_speed(world, lambda cm_s: cm_s > 6)
        process.kill()
        killed_at = (await world.pose())[1]
        await until_speed(world, lambda cm_s: cm_s == 0)
        assert abs((await world.pose())[1] - killed_at) < 0.5 * 8


async def test_it_stops_within_the_hold_time_when_commands_cease_on_a_link_that_stays_up():
    async with playground(HALL) as world, started(Robot(f"{world.url}&timeout=2")) as robot:
        await robot.drive(FORWARD)
        await until_speed(world, lambda cm_s: cm_s == 0)
        assert 0.3 < ((await world.pose())[1].real - 100) / 4 < 0.5  # Seconds, at half of 8 cm/s.


async def test_its_sensors_read_as_the_simulated_ones_do():
    exact = {"robot": "thymio", "vary": {}, "robot.ir_noise": 0, "trial.duration_s": 0.2}
    names, ours, theirs = load_experiment("avoid", exact).robot.ir_names, [], []
    async with playground(HALL) as world, started(Robot(f"{world.url}&timeout=2")) as robot:
        for x_cm, heading_deg in [
            (390, 0),
            (387, 0),
            (382, 0),
            (376, 0),
            (388, 40),
            (389, -70),
            (391, 180),
            (390, 150),
        ]:
            await world.place(x=x_cm, angle=math.radians(heading_deg))
            await asyncio.sleep(0.3)
            readings = await robot.sense()
            arena = {"width_cm": 400, "height_cm": 400, "start_cm": [x_cm, 200], "start_heading_deg": heading_deg}
            run = evotick.simulate(lambda _: FORWARD, trials=1, settings=exact | {"arena": arena})
            ours.append([run[name][0, 0] for name in names])
            theirs.append([readings[name].value for name in names])
    assert np.count_nonzero(theirs) > 20
    assert np.abs(np.subtract(ours, theirs)).mean() < 0.03


async def test_an_evolved_avoider_keeps_most_of_its_score(tmp_path):
    options = {"controller": "mlp", "settings": {"robot": "thymio"}, "workers": 1, "progress": False}
    champion = evotick.load_champion((await asyncio.to_thread(evotick.evolve, out=tmp_path, **options)).champion)
    score, touched, _ = await trial(champion, 0.5, seconds=15)
    assert not touched
    assert score > 0.7 * simulated(champion, 0.5, seconds=15)

"""The ROS 2 driver against rclpy on Fast DDS. The robot's node is our own, so this tests the wire."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import evotick
from rigs import Collector, eventually, forward, python_process

URL = "ros2://robot1?domain=31&peer=127.0.0.1"
DRIVE = "import sys, evotick; evotick.run(lambda _: {'left': 0.1, 'right': 0.2}, robot=sys.argv[1])"
each_release = pytest.mark.parametrize(("release", "twist"), [("jazzy", "Twist"), ("kilted", "TwistStamped")])


@pytest.fixture
def robot(network, peer_python, tmp_path):
    pytest.importorskip("cyclonedds")
    environment = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_DOMAIN_ID": "31",
        "ROS_HOME": str(tmp_path),
    }

    @asynccontextmanager
    async def serve(release, twist):
        """Yield the commands that it has heard, each with how far it then was from the middle, and its process."""
        line = peer_python(release), Path(__file__).with_name("ros_robot.py"), "robot1", twist
        process, heard = (
            await asyncio.create_subprocess_exec(*line, env=environment, stdout=asyncio.subprocess.PIPE),
            [],
        )

        async def listen():
            async for each in process.stdout:
                heard.append(tuple(map(float, each.split())))

        listening = asyncio.create_task(listen())
        try:
            yield heard, process
        finally:
            process.kill()
            await listening
            await process.wait()

    return serve


@pytest.fixture(scope="module")
def lidar_champion(tmp_path_factory):
    options = {"controller": "mlp", "settings": {"robot": "turtlebot3"}, "generations": 65}
    return evotick.evolve(out=tmp_path_factory.mktemp("lidar"), workers=1, progress=False, **options).champion


@each_release
async def test_a_lidar_champion_runs_600_ticks_and_keeps_off_the_walls(robot, lidar_champion, release, twist):
    async with robot(release, twist) as (heard, _):
        seen = Collector(lambda _tick: len(seen.ticks) == 600 and seen.request_stop())
        summary = await evotick.run_async(lidar_champion, robot=URL, observers=[seen])
    assert (summary.ticks, summary.faults) == (600, 0)
    assert len(heard) > 590
    assert heard[-1][:2] == (0, 0)
    assert 0.55 < max(each[2] for each in heard) < 0.75
    assert max(tick.observation["wheel_left"] for tick in seen.ticks) > 0.9


@each_release
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
async def test_the_last_command_of_a_dead_or_frozen_program_is_a_stop(robot, release, twist, ending):
    async with robot(release, twist) as (heard, _), python_process("-c", DRIVE, URL) as process:
        await eventually(lambda: len(heard) > 3, 60)
        assert heard[-1][:2] == pytest.approx((0.018, 0.075))
        process.send_signal(ending)
        await eventually(lambda: heard[-1][:2] == (0, 0))
        await asyncio.sleep(0.5)
        assert heard[-1][:2] == (0, 0)


async def test_check_reads_the_room_the_right_way_round_and_sends_nothing(robot):
    async with robot("kilted", "TwistStamped") as (heard, _):
        senses = (await evotick.check_async(robot=URL)).findings["robot"].facts["senses"]
        with pytest.raises(evotick.InputError, match="is read as TwistStamped; we can send Twist"):
            await evotick.check_async(robot=f"{URL}&twist=Twist")
        for url, cause in [
            (URL.replace("robot1", "robot2") + "&timeout=1", "nothing subscribes to /robot2/cmd_vel in ROS domain 31"),
            (f"{URL}&scan=/lidar&timeout=4", "nothing came on /lidar"),
        ]:
            assert cause in (await evotick.check_async(robot=url)).findings["robot"].problem
    assert [350 * (1 - senses[f"lidar_{n}"]) for n in (0, 3, 6, 9)] == pytest.approx([40, 80, 120, 80], abs=0.5)
    assert not heard


async def test_a_robot_that_falls_silent_ends_the_run_with_the_cause(robot):
    async with robot("jazzy", "Twist") as (_, process):
        freezer = Collector(lambda tick: tick.index == 3 and process.send_signal(signal.SIGSTOP))
        with pytest.raises(evotick.DeviceError, match="no fresh reading of ir_left") as ending:
            await evotick.run_async(forward, robot=URL, observers=[freezer], limits=evotick.Limits(give_up_s=2))
    assert "It may still be driving" in ending.value.__notes__[0]

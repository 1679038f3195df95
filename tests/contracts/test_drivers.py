"""What holds for every robot's driver."""

import asyncio
import math
import time
from contextlib import asynccontextmanager

import pytest

import evotick
from champions import random_champion
from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.registry import drivers, find_driver
from evotick_drivers.robots.sercom.models import MODELS
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_sims.robot import presets
from own_parts import Buggy
from rigs import Collector, eventually, forward, line_server, python_process, with_option

NEWER = ["thymio", "turtlebot3", "epuck2", "rover"]
OURS = [*MODELS, *NEWER]
every_driver, newer = pytest.mark.parametrize("name", [*OURS, Buggy.name]), pytest.mark.parametrize("name", NEWER)

FORWARD = """
import sys, evotick, own_parts
evotick.run(lambda _: {"left": 0.5, "right": 0.5}, robot=sys.argv[1])
"""


@pytest.fixture(autouse=True)
def _dds_has_its_own_network(request):
    if "turtlebot3" in request.node.name:
        request.getfixturevalue("network")


class Wheels(evotick.Body):
    """Something is ahead and to its left."""

    def __init__(self):
        self.commands_seen = [(0, 0)]
        self.levels = {name: 0.5 * (name == "ir_front_left") for name in evotick.IR_NAMES}
        self.levels |= {f"beam_{n}": 17.5 if n == 45 else math.inf for n in range(360)}

    async def sense(self):
        speeds = dict(zip(("wheel_left", "wheel_right"), self.commands_seen[-1], strict=True))
        return {name: evotick.Reading(level, 0) for name, level in (self.levels | speeds).items()}

    async def drive(self, command):
        self.commands_seen.append((round(command["left"], 2), round(command["right"], 2)))


def served(name, body, injector=None):
    return drivers()[name].emulate(body, Emulation(injector))


def test_none_is_left_out():
    assert {*OURS} <= drivers().keys() & presets().keys()
    assert {name for name, each in drivers().items() if type(each).__module__.startswith("evotick")} == {*OURS}


@every_driver
async def test_check_reads_it_and_never_moves_it(name):
    async with served(name, body := Wheels()) as url:
        checkup = await evotick.check_async(robot=with_option(url, "timeout=5"))
    assert checkup.ok
    assert checkup.findings["robot"].facts["model"] == name
    assert set(body.commands_seen) == {(0, 0)}


@every_driver
async def test_senses_and_commands_keep_their_meaning_and_it_ends_at_rest(name):
    async with served(name, body := Wheels()) as url:
        await evotick.run_async(
            lambda _: {"left": 0.5, "right": -1}, robot=url, seconds=0.5, observers=[seen := Collector()]
        )
        await eventually(lambda: body.commands_seen[-1] == (0, 0))
    assert "no fresh reading" not in (seen.ticks[0].fault or "")
    sensed = next(tick.observation for tick in seen.ticks if not tick.fault)
    assert [sensed[each] for each in evotick.IR_NAMES] == pytest.approx([0, 0.5, 0, 0, 0, 0], abs=0.01)
    assert (0.5, -1) in body.commands_seen


@every_driver
async def test_it_stops_when_its_program_is_killed(name, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    async with served(name, body := Wheels()) as url, python_process("-c", FORWARD, url) as process:
        await eventually(lambda: body.commands_seen[-1] == (0.5, 0.5), 60)
        process.kill()
        await eventually(lambda: body.commands_seen[-1] == (0, 0))


@every_driver
def test_an_unknown_option_is_refused(name):
    with pytest.raises(evotick.InputError, match="unknown option 'colour'"):
        evotick.check(robot=f"{find_driver(name).schemes[0]}://127.0.0.1:1?model={name}&colour=red")


@pytest.mark.parametrize("name", [each for each in OURS if each != "kjunior"])
def test_a_champion_goes_over_the_wire_as_it_does_in_the_simulator(name):
    inputs = [*evotick.IR_NAMES, "wheel_left", "wheel_right", *["lidar_0..3", "lidar_7"] * (name == "turtlebot3")]
    settings = {"robot": name, "controller": {"kind": "mlp", "inputs": inputs}, "robot.jitter_s": 0}
    settings["arena.start_cm"] = [120, 60]
    champion = random_champion(draw=2, **settings, trial__duration_s=6, trial__contact_ends=False)

    def agreement(run):
        ends.append(run.inputs[..., 0])
        return run.final("x_cm")

    ends = []
    for wire in (None, "tcp"):
        evotick.evaluate(champion, trials=1, fitness=agreement, wire=wire, workers=1)
    assert abs(ends[0][:, 6:8]).max() > 0.2
    assert abs(ends[1] - ends[0]).mean() < (0.03 if name in MODELS else 0.01)


@newer
async def test_a_blocked_loop_stops_it(name):
    def blocking(observation):
        if observation.t_s > 0.25 and not waits:
            waits.append(len(body.commands_seen))
            time.sleep(1.5)
            waits.append(body.commands_seen[-1])
        return forward(observation)

    waits = []
    async with served(name, body := Wheels()) as url:
        await asyncio.to_thread(evotick.run, blocking, robot=url, seconds=0.5)
    assert (0.5, 0.5) in body.commands_seen[: waits[0]]
    assert waits[1] == (0, 0)


@newer
@pytest.mark.parametrize(
    "faults", [Faults(latency_s=0.7), Faults(garble=1), Faults(disconnect=1)], ids=["slow", "garbled", "cut"]
)
async def test_a_link_that_goes_bad_stops_it_and_it_goes_on_when_the_link_is_good_again(name, faults):
    async def spoil_and_mend():
        await eventually(lambda: body.commands_seen[-1] == (0.5, 0.5), 60)
        injector.faults = faults
        if not (faults.garble and name in ("thymio", "turtlebot3", "epuck2")):  # Without a checksum, some noise passes.
            await eventually(lambda: body.commands_seen[-1] == (0, 0) and any(tick.fault for tick in seen.ticks))
        await asyncio.sleep(0.5)
        injector.faults, ticks = Faults(), len(seen.ticks)
        await eventually(lambda: len(seen.ticks) > ticks + 3 and not any(tick.fault for tick in seen.ticks[-3:]))
        await eventually(lambda: body.commands_seen[-1] == (0.5, 0.5))
        seen.request_stop()

    async with served(name, body := Wheels(), injector := FaultInjector()) as url:
        running = evotick.run_async(forward, robot=url, seconds=40, observers=[seen := Collector()])
        await asyncio.gather(running, spoil_and_mend())
        await eventually(lambda: body.commands_seen[-1] == (0, 0))


async def test_no_driver_moves_another_kind_of_robot_or_trusts_a_strange_device():
    @asynccontextmanager
    async def device(kind, body):
        async def reply(_line):
            return {"silent": b"", "web": b"HTTP/1.1 400 Bad Request\r\n\r\n"}[kind]

        async with line_server(reply) if kind in ("silent", "web") else served(kind, body) as url:
            yield url.partition("?")[0]

    async def mistaken(named, real):
        async with device(real, body := Wheels()) as url:
            with pytest.raises((evotick.DeviceError, evotick.InputError), match="the robot at tcp") as refusal:
                await evotick.run_async(forward, robot=f"{url}?model={named}", seconds=1)
        assert "Check " in " ".join(refusal.value.__notes__)
        assert set(body.commands_seen) == {(0, 0)}

    kinds = ["kjunior", "thymio", "epuck2", "rover"]
    await asyncio.gather(
        *(mistaken(named, real) for named in kinds for real in [*kinds, "silent", "web"] if real != named)
    )

"""What holds for every robot's driver."""

import pytest

import evotick
from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.registry import drivers, find_driver
from evotick_drivers.robots.sercom.models import MODELS
from own_parts import Rover
from rigs import Collector, eventually, python_process

pytestmark = pytest.mark.parametrize("name", [*MODELS, Rover.name])

FORWARD = """
import sys, evotick, own_parts
evotick.run(lambda _: {"left": 0.5, "right": 0.5}, robot=sys.argv[1])
"""


class Wheels(evotick.Body):
    def __init__(self):
        self.commands_seen = [(0, 0)]

    async def sense(self):
        return {name: evotick.Reading(0.5 * (name == "ir_left"), 0) for name in evotick.IR_NAMES}

    async def drive(self, command):
        self.commands_seen.append((command["left"], command["right"]))


def served(name, body):
    return drivers()[name].emulate(body, Emulation())


async def test_check_reads_it_and_never_moves_it(name):
    async with served(name, body := Wheels()) as url:
        checkup = await evotick.check_async(robot=f"{url}{'&' if '?' in url else '?'}timeout=5")
    assert checkup.ok
    assert checkup.findings["robot"].facts["model"] == name
    assert set(body.commands_seen) == {(0, 0)}


async def test_senses_and_commands_keep_their_meaning_and_it_ends_at_rest(name):
    async with served(name, body := Wheels()) as url:
        await evotick.run_async(
            lambda _: {"left": 0.5, "right": -1}, robot=url, seconds=0.5, observers=[seen := Collector()]
        )
        await eventually(lambda: body.commands_seen[-1] == (0, 0))
    sensed = next(tick.observation for tick in seen.ticks if not tick.fault)
    assert [sensed[each] for each in evotick.IR_NAMES] == pytest.approx([0.5, 0, 0, 0, 0, 0], abs=0.01)
    assert (0.5, -1) in body.commands_seen


async def test_it_stops_when_its_program_is_killed(name, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    async with served(name, body := Wheels()) as url, python_process("-c", FORWARD, url) as process:
        await eventually(lambda: body.commands_seen[-1] == (0.5, 0.5), 60)
        process.kill()
        await eventually(lambda: body.commands_seen[-1] == (0, 0))


def test_an_unknown_option_is_refused(name):
    with pytest.raises(evotick.InputError, match="unknown option 'colour'"):
        evotick.check(robot=f"{find_driver(name).schemes[0]}://127.0.0.1:1?model={name}&colour=red")

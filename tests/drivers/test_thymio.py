"""Aseba's messages, and what the Thymio's driver does when things go wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evotick
from evotick import DeviceError, InputError
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.thymio import emulator
from evotick_drivers.robots.thymio.emulator import DESCRIPTION, ThymioEmulator, ThymioFirmware
from evotick_drivers.robots.thymio.protocol import DescriptionReader, Kind, MessageSplitter, decoded, encoded, laid_out
from evotick_drivers.transport.faults import FaultInjector, Faults
from rigs import FORWARD, REST, Wheels, chunked, eventually, fed, first_success, forward, started

WORDS = st.lists(st.integers(-(2**15), 2**15 - 1), max_size=40)
DESCRIBED = b"".join(DESCRIPTION.messages(1, 1534))


def test_the_documented_bytes():
    assert encoded(Kind.READ, 1, 57, 7).hex(" ") == "06 00 00 00 0b a0 01 00 39 00 07 00"
    assert encoded(0, -200, 200, 40).hex(" ") == "06 00 00 00 00 00 38 ff c8 00 28 00"


@given(st.data(), st.lists(st.tuples(st.sampled_from([0, *Kind]), WORDS), max_size=6))
def test_messages_come_out_as_they_went_in_however_they_are_cut(data, messages):
    chunks = data.draw(chunked(st.just(b"".join(encoded(kind, *words) for kind, words in messages))))
    assert [(each.kind, [*each.words]) for each in map(decoded, fed(MessageSplitter(), chunks))] == messages


@given(chunked(st.binary(max_size=300)))
def test_noise_never_breaks_the_splitter_or_the_emulator(chunks):
    frames = fed(MessageSplitter(), chunks)
    assert frames == MessageSplitter().feed(b"".join(chunks))
    assert all(isinstance(ThymioFirmware().handle(decoded(frame)), list) for frame in frames)


@given(st.lists(st.tuples(st.sampled_from([0, *Kind]), WORDS), max_size=8))
def test_no_request_or_program_breaks_the_emulator(requests):
    firmware = ThymioFirmware()
    for kind, words in requests:
        firmware.handle(decoded(encoded(kind, 1, 0, *words)))
    assert max(map(abs, firmware.speeds_at(0.02))) <= 500
    assert len(firmware.memory) == DESCRIPTION.memory_words


@given(st.integers(0, len(DESCRIBED) - 1), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_description_is_refused_or_fits_in_memory(at, noise, lost):
    reader = DescriptionReader()
    try:
        read = [
            reader.feed(decoded(each))
            for each in MessageSplitter().feed(DESCRIBED[:at] + noise + DESCRIBED[at + lost :])
        ]
    except DeviceError as error:
        assert "garbled" in str(error)
    else:
        assert all(each.first_free <= each.memory_words for each in read if each)
        assert noise or lost or read[-1] == DESCRIPTION


async def test_addresses_come_from_the_robot_and_only_its_memory_is_written(monkeypatch):
    sizes = [("", 15), *((name, len(own)) for name, own in reversed(DESCRIPTION.variables.items())), ("", 9)]
    monkeypatch.setattr(
        emulator, "DESCRIPTION", DESCRIPTION._replace(variables=laid_out(sizes), events=["motor", "tap"])
    )
    served, kinds = ThymioEmulator(body := Wheels(), Emulation()), set()
    handle = served.firmware.handle
    served.firmware.handle = lambda message: kinds.add(message.kind) or handle(message)
    body.levels["ir_rear"] = 0.4
    async with served.serve() as url:
        await evotick.check_async(robot=f"{url}&timeout=5")
        assert kinds == {Kind.LIST_NODES, Kind.DESCRIBE, Kind.READ}
        async with started(Robot(f"{url}&timeout=5")) as robot:
            assert (await robot.sense())["ir_left_180"].value == 0.4
            await robot.drive({"left": 1, "right": -1})
            await eventually(lambda: body.driven[-1] == {"left": 1, "right": -1})
            await eventually(lambda: body.driven[-1] == REST)
    assert kinds == {Kind.LIST_NODES, Kind.DESCRIBE, Kind.READ, Kind.WRITE, Kind.LOAD, Kind.RUN, 0}


async def test_a_robot_that_restarts_does_not_move_until_it_has_its_program_again():
    served = ThymioEmulator(body := Wheels(), Emulation())
    async with served.serve() as url, started(Robot(f"{url}&timeout=5")) as robot:
        served.firmware = ThymioFirmware()
        with pytest.raises(DeviceError, match="lost its program"):
            await robot.drive(FORWARD)
        assert all(each == REST for each in body.driven)
        await first_success(robot.sense)
        await robot.drive(FORWARD)
        await eventually(lambda: body.driven[-1] != REST)


async def test_a_late_reply_never_passes_for_a_new_one():
    served = ThymioEmulator(body := Wheels(), Emulation(injector := FaultInjector()))
    async with served.serve() as url, started(Robot(url)) as robot:
        injector.faults = Faults(latency_s=0.3)
        with pytest.raises(DeviceError, match="did not answer"):
            await robot.sense()
        injector.faults, body.levels["ir_front"] = Faults(), 0.8
        assert (await first_success(robot.sense))["ir_0"].value == 0.8


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"name": "e-puck0"}, InputError, "is a 'e-puck0', and not a Thymio II"),
        ({"variables": laid_out([("event.args", 32)])}, DeviceError, "lacks prox.horizontal"),
    ],
)
async def test_another_aseba_robot_is_not_driven(monkeypatch, changes, error, cause):
    served = ThymioEmulator(Wheels(), Emulation())
    handle, other = served.firmware.handle, b"".join(DESCRIPTION._replace(**changes).messages(1, 1534))
    served.firmware.handle = lambda message: [other] if message.kind == Kind.DESCRIBE else handle(message)
    async with served.serve() as url:
        with pytest.raises(error, match=cause):
            await evotick.run_async(forward, robot=url, seconds=1)


async def test_one_whose_timer_does_not_run_is_not_driven():
    served = ThymioEmulator(body := Wheels(), Emulation())
    served.firmware._run = lambda _event: None
    async with served.serve() as url:
        with pytest.raises(DeviceError, match="does not run, so it is not safe"):
            await evotick.run_async(forward, robot=url, seconds=1)
    assert all(each == REST for each in body.driven)


async def test_among_several_robots_one_must_be_named():
    served = ThymioEmulator(Wheels(), Emulation())
    handle, other = served.firmware.handle, encoded(Kind.PRESENT, 5, source=4242)
    served.firmware.handle = lambda message: [other] * (message.kind == Kind.LIST_NODES) + handle(message)
    async with served.serve() as url:
        with pytest.raises(InputError, match=r"choose one of \[1, 4242\] with &node="):
            await evotick.check_async(robot=url)
        assert (await evotick.check_async(robot=f"{url}&node=1&timeout=5")).ok

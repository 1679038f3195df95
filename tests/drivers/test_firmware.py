"""The emulators against the bytes that the real firmware is documented to send."""

import asyncio
import struct

import pytest

from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.robots.sercom.models import MODELS
from rigs import Wheels, eventually, port_of

UNKNOWN = b"Unknown Command ?!\r\n"


def firmware_of(name, **levels):
    firmware = MODELS[name].firmware(MODELS[name])
    firmware.levels = levels
    return firmware


@pytest.mark.parametrize(
    ("model", "exchanges"),
    [
        ("kjunior", [(b"D,10,-10", b"d\r\n"), (b"E", b"e,10,-10\r\n"), (b"A,10,10,5", b"a\r\n")]),
        ("kjunior", [(b"N", b"n,0000,0000,1023,0000,0000,0256,0950,0950,0950,0950\r\n")]),
        (
            "kjunior",
            [(b"B", b"b,B-04\r\n"), (b"S", b"s, 812\r\n"), (b"T", b"t,000,000\r\n"), (b"H,3", b"h\r\n")],
        ),
        ("kjunior", [(b"n", UNKNOWN), (b"D,1", UNKNOWN), (b"A,1,1", UNKNOWN), (b"", UNKNOWN)]),
        ("kjunior", [(b"hello", b""), (b"D 1 1", b""), (b"L,9,1", UNKNOWN + b"l\r\n"), (b"L,0,1", b"l\r\n")]),
        ("kjunior", [(b"D,100,200", b"d\r\n"), (b"E", b"e,20,-20\r\n")]),
        ("khepera", [(b"N", b"n,0,0,1023,1023,0,0,256,256\r\n"), (b"?", b"z,Protocol error\r\n")]),
        (
            "khepera",
            [(b"D,200,-5", b"d\r\n"), (b"E", b"e,127,-5\r\n"), (b"G,7,-7", b"g\r\n"), (b"H", b"h,7,-7\r\n")],
        ),
        ("khepera", [(b"T,2,T", b"t,2,t,0,16,32,49,65,81,97,113,130,146,162,178,194,210,227,243\r\n")]),
        ("koala", [(b"N", b"n" + b",1023,1023,1023,0,0,0,256,256" * 2 + b"\r\n")]),
        ("epuck", [(b"N", b"n,4095,0,0,1024,1024,0,0,4095\r\n"), (b"?", b"z,Command not found\r\n")]),
        (
            "epuck",
            [(b"D,2000,-5", b"d\r\n"), (b"e", b"e,1000,-5\r\n"), (b"S", b"s\r\n"), (b"E", b"e,0,0\r\n")],
        ),
        ("epuck", [(b"P,32768,1", b"p\r\n"), (b"Q", b"q,-32768,1\r\n"), (b"", b"")]),
    ],
)
def test_replies(model, exchanges):
    firmware = firmware_of(model, ir_front=1.0, ir_rear=0.25)
    assert [(request, firmware.handle(request)) for request, _ in exchanges] == exchanges


def test_the_binary_reply_and_the_banner():
    firmware = firmware_of("kjunior", ir_left=1.0)
    firmware.handle(b"D,3,-4")
    firmware.advance(1.5)
    reply = firmware.handle(b"X")
    assert (len(reply), reply[:3], struct.unpack("<2b3xI", reply[41:50])) == (52, b"x\xff\x03", (3, -4, 1500))
    assert firmware.handle(b"Z").startswith(b"z\r\n\r\nK-Junior v2 Operating System\r\n")
    assert firmware.speeds == (0, 0)


def stop_time_s(requests_by_ms):
    firmware = firmware_of("kjunior")
    for ms in range(20_000):
        firmware.advance(ms / 1000)
        if ms in requests_by_ms:
            firmware.handle(requests_by_ms[ms])
        if firmware.speeds == (0, 0):
            return pytest.approx(ms / 1000, abs=0.0015)
    return None


def test_the_timed_drive_and_its_quirks():
    assert stop_time_s({0: b"A,5,5,5"}) == 0.5
    assert stop_time_s({0: b"A,5,5,5", 190: b"A,5,5,5"}) == 0.6  # The count reloads, but not its phase.
    assert stop_time_s({0: b"A,5,5,5", 100: b"D,9,9"}) == 0.5
    assert stop_time_s({0: b"A,5,5,5", 100: b"A,5,5,0"}) is None
    assert stop_time_s({0: b"D,5,5"}) is None


@pytest.mark.parametrize(("model", "replies"), [("kjunior", b"d\r\nl\r\n"), ("khepera", b"d\r\ne,1,1\r\nl\r\n")])
async def test_only_a_kjunior_drops_pipelined_requests(model, replies):
    async with RobotEmulator(Wheels(), model).serve() as url:
        reader, writer = await asyncio.open_connection("127.0.0.1", port_of(url))
        writer.write(b"D,1,1\r\nE\n")
        first = await reader.readline()
        writer.write(b"L,0,1\n")
        assert first + await reader.readuntil(b"l\r\n") == replies
        writer.close()


async def test_in_real_time_the_command_is_held_after_the_link_is_lost():
    body = Wheels()
    async with RobotEmulator(body).serve() as url:
        reader, writer = await asyncio.open_connection("127.0.0.1", port_of(url))
        writer.write(b"D,10,-20\n")
        await reader.readline()
        writer.close()
        await eventually(lambda: body.driven.count({"left": 0.5, "right": -1.0}) > 10)

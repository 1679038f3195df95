import asyncio
import json

import pytest

from evotick_drivers.fpta.client import FptaClient
from evotick_drivers.fpta.controller import FptaController
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.fpta.protocol import answer
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_runtime.chip import Wiring
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.loop import run_loop
from rigs import REST, Collector, Wheels, WireChip, first_success, line_server, port_of

CONFIG = b"\x80" + bytes(767)
WIRING = Wiring(("ir_left", "ir_right"), (0, 1), ("left", "right"), (47, 46))


def request(method, params, number=1):
    return {"jsonrpc": "2.0", "method": method, "params": params, "id": number}


def reply_to(message, chip=None):
    return json.loads(answer(chip or WireChip(), json.dumps(message).encode()))


async def test_the_client_on_literal_bytes():
    heard = []
    replies = [
        b'[{"jsonrpc": "2.0", "result": null, "id": 1}]\n',
        b'[{"jsonrpc":"2.0","id":3,"result":[1.5,2]},{"jsonrpc":"2.0","id":2,"result":null}]\r\n',
    ]

    async def script(line):
        heard.append(json.loads(line))
        return replies.pop(0)

    async with line_server(script) as url, FptaClient(url) as chip:
        await chip.program(CONFIG)
        assert await chip.exchange({26: 5.0}, [42, 37]) == [1.5, 2.0]
    assert heard == [
        [request("program", {"config": "80" + "0" * 1534})],
        [request("set", {"pins": [26], "volts": [5.0]}, 2), request("get", {"pins": [42, 37]}, 3)],
    ]


def test_the_server_on_literal_bytes():
    line = b'[{"jsonrpc":"2.0","method":"set","params":{"pins":[0],"volts":[3]}},'
    line += b'{"jsonrpc":"2.0","method":"get","params":{"pins":[47]},"id":"a"}]'
    assert answer(WireChip(), line) == b'[{"jsonrpc":"2.0","id":"a","result":[3.0]}]\n'
    assert reply_to(request("program", {"config": CONFIG.hex()})) == {
        "jsonrpc": "2.0",
        "id": 1,
        "result": None,
    }


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (request("set", {"pins": [0, 1, 2, 3, 4], "volts": [1] * 5}), -32602),
        (request("get", {"pins": list(range(7))}), -32602),
        (request("get", {"pins": [64]}), -32602),
        (request("set", {"pins": [0], "volts": [5.1]}), -32602),
        (request("set", {"pins": [0, 1], "volts": [1]}), -32602),
        (request("program", {"config": "00"}), -32602),
        (request("program", {"config": "zz" * 768}), -32602),
        (request("reset", {}), -32601),
        ({"method": "get"}, -32600),
        ([], -32600),
    ],
)
def test_the_server_refuses(message, code):
    chip = WireChip()
    assert reply_to(message, chip)["error"]["code"] == code
    assert (chip.calls, chip.config) == ([], None)


async def test_the_server_outlives_bad_and_overlong_lines():
    async with serve_chip(WireChip()) as url:
        reader, writer = await asyncio.open_connection("127.0.0.1", port_of(url))
        writer.write(b"{oops\n" + b" " * 200_000 + b"\n" + json.dumps(request("get", {"pins": [0]})).encode() + b"\n")
        replies = [json.loads(await reader.readline()) for _ in range(3)]
        writer.close()
    assert [reply.get("error", {}).get("code") for reply in replies] == [-32700, -32600, None]


async def test_sixteen_pins_each_way_take_one_round_trip_in_fours_and_sixes():
    model, lines = WireChip(), []

    async def counting(line):
        lines.append(line)
        return answer(model, line)

    async with line_server(counting) as url, FptaClient(url) as chip:
        volts = await chip.exchange({row: row / 4 for row in range(16)}, [47 - row for row in range(16)])
    assert volts == [row / 4 for row in range(16)]
    assert (len(lines), model.calls) == (1, [("set", 4)] * 4 + [("get", 6), ("get", 6), ("get", 4)])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no batches"}}',
            "refused a request: no batches",
        ),
        (b'[{"jsonrpc":"2.0","id":1,"result":"ok"}]', '"result":"ok".*no reply that we know'),
        (b"HTTP/1.1 400 Bad Request", "HTTP/1.1 400"),
    ],
)
async def test_an_answer_that_fits_no_call_is_reported_as_it_is(reply, cause):
    async def script(_line):
        return reply + b"\n"

    async with line_server(script) as url, FptaClient(url, timeout_s=0.5) as chip:
        with pytest.raises(DeviceError, match=cause):
            await chip.program(CONFIG)


async def test_a_late_reply_never_answers_the_next_call():
    injector = FaultInjector(Faults(latency_s=0.15))
    async with serve_chip(WireChip(), injector) as url, FptaClient(url, timeout_s=0.1) as chip:
        with pytest.raises(DeviceError, match="did not answer within 100 ms"):
            await chip.exchange({0: 1.0}, [47])
        injector.faults = Faults()
        assert await first_success(lambda: chip.exchange({0: 2.0}, [47])) == [2.0]


async def test_a_restarted_chip_gets_its_configuration_and_held_inputs_back():
    async with serve_chip(WireChip()) as url:
        chip = FptaClient(url)
        await chip.open()
        await chip.program(CONFIG)
        await chip.exchange({0: 1.0}, [])
    async with serve_chip(restarted := WireChip(), port=port_of(url)):
        assert await first_success(lambda: chip.exchange({1: 2.0}, [47, 46])) == [1.0, 2.0]
        await chip.close()
    assert restarted.config == CONFIG


async def test_a_chip_that_restarts_behind_a_live_server_is_programmed_again():
    class Forgetful(WireChip):
        def get(self, pins):
            if self.config is None:
                raise RuntimeError("not programmed")
            return super().get(pins)

    async with serve_chip(model := Forgetful()) as url, FptaClient(url) as chip:
        await chip.program(CONFIG)
        model.config = None
        with pytest.raises(DeviceError, match="refused `get`: not programmed"):
            await chip.exchange({0: 1.0}, [47])
        assert await chip.exchange({}, [47]) == [1.0]


async def test_bad_arguments_are_refused_before_they_are_sent():
    async with serve_chip(WireChip()) as url, FptaClient(url) as chip:
        for call in (chip.program(b"short"), chip.exchange({0: float("nan")}, []), chip.exchange({}, [64])):
            with pytest.raises(InputError):
                await call


async def test_a_lost_chip_stops_the_motors():
    injector, body = FaultInjector(), Wheels()
    body.levels.update(ir_left=0.25, ir_right=1.0)
    seen = Collector(lambda _tick: setattr(injector, "faults", Faults(disconnect=1.0)))
    async with serve_chip(WireChip(), injector) as url:
        controller = FptaController(url, CONFIG, WIRING, timeout_s=5)
        await run_loop(body, controller, rate_hz=10, ticks=2, clock=VirtualClock(), observers=[seen])
    assert body.driven == [{"left": 0.5, "right": -1.0}, REST, REST]
    assert seen.ticks[0].inner == {"pin_0_v": 1.25, "pin_1_v": 5.0, "pin_47_v": 1.25, "pin_46_v": 5.0}
    assert "lost the chip" in seen.ticks[1].fault

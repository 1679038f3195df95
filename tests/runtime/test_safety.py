import asyncio
import math
import threading
import time
from contextlib import nullcontext

import numpy as np
import pytest

from evotick_runtime.bodies import CombinedBody
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import Body, Channel, Reading
from evotick_runtime.loop import run_loop
from evotick_runtime.safety import Limits
from rigs import FORWARD, PATIENCE_S, REST, Collector, Wheels, eventually, forward


async def ticks_of(body, controller, ticks=3, **options):
    seen = Collector()
    await run_loop(body, controller, rate_hz=10, ticks=ticks, clock=VirtualClock(), observers=[seen], **options)
    return seen.ticks


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ({"left": math.nan, "right": 0.5}, "nan for left"),
        ({"left": 0.5, "right": -math.inf}, "-inf for right"),
        ({"left": "fast", "right": 0.5}, "'fast' for left"),
        ({"left": np.ones(2), "right": 0.5}, "for left"),
        ({"left": 0.5}, "gave ['left']"),
        ({"left": 0.5, "right": 0.5, "rihgt": 1}, "rihgt"),
        (None, "NoneType"),
        ((0.5, 0.5), "tuple"),
    ],
)
async def test_a_bad_command_never_reaches_the_motors(answer, named):
    body, answers = Wheels(), iter([FORWARD, answer, FORWARD])
    ticks = await ticks_of(body, lambda _: next(answers))
    assert body.driven == [FORWARD, REST, FORWARD, REST]
    assert named in ticks[1].fault
    assert (ticks[1].command, ticks[1].acted, ticks[2].fault) == (REST, True, None)


async def test_commands_are_clamped_to_plain_floats():
    (tick,) = await ticks_of(Wheels(), lambda _: {"left": np.float32(7), "right": -3}, ticks=1)
    assert tick.command == {"left": 1.0, "right": -1.0}
    assert {type(value) for value in tick.command.values()} == {float}


class Frozen(Wheels):
    async def sense(self):
        return {**await super().sense(), "ir_rear": Reading(0.0, 0.0)}


async def test_a_reading_goes_stale_at_the_age_limit():
    ticks = await ticks_of(Frozen(), forward, ticks=8)
    assert [tick.command for tick in ticks] == [FORWARD] * 6 + [REST] * 2
    assert (ticks[6].stale, ticks[6].acted, ticks[6].fault) == (
        ["ir_rear"],
        False,
        "no fresh reading of ir_rear",
    )


async def test_a_slow_channel_may_have_its_own_age_limit():
    body = Frozen()
    body.senses = [Channel("ir_rear", max_age_s=0.75)]
    assert [bool(tick.stale) for tick in await ticks_of(body, forward, ticks=9)] == [False] * 8 + [True]


@pytest.mark.parametrize(
    "spoil", [lambda levels: levels.pop("ir_left"), lambda levels: levels.update(ir_left=math.nan)]
)
async def test_a_missing_or_nan_reading_is_kept_from_the_controller(spoil):
    body = Wheels()
    spoil(body.levels)
    (tick,) = await ticks_of(body, forward, ticks=1)
    assert (tick.command, tick.acted, tick.stale) == (REST, False, ["ir_left"])


@pytest.mark.parametrize("call", ["sense", "act", "drive"])
async def test_every_call_has_a_deadline(call):
    hangs = {call}

    async def hang_once(name):
        if name in hangs:
            hangs.clear()
            await asyncio.Event().wait()

    class Hanging(Wheels):
        async def sense(self):
            await hang_once("sense")
            return await super().sense()

        async def drive(self, command):
            await hang_once("drive")
            await super().drive(command)

    async def controller(_observation):
        await hang_once("act")
        return FORWARD

    body = Hanging()
    ticks = await ticks_of(body, controller, ticks=2, limits=Limits(call_s=0.02))
    assert "within 0.02 s" in ticks[0].fault
    assert body.driven == [REST, FORWARD, REST]


async def test_a_command_that_took_too_long_to_compute_is_not_sent():
    body, clock = Wheels(), VirtualClock()
    summary = await run_loop(body, lambda _: clock.advance(2) or FORWARD, rate_hz=10, ticks=1, clock=clock)
    assert body.driven == [REST, REST]
    assert "blocked" in summary.fault


async def test_a_lasting_fault_ends_the_run():
    def lost(_observation):
        raise DeviceError("lost the chip")

    body = Wheels()
    with pytest.raises(DeviceError, match="gave up after 10 s of faults: lost the chip"):
        await ticks_of(body, lost, ticks=None)
    assert body.driven == [REST] * 102


@pytest.mark.parametrize("place", ["sense", "act", "drive", "observe"])
@pytest.mark.parametrize(("lost_s", "goes_on"), [(9, True), (15, False)])
async def test_one_long_outage_ends_the_run_wherever_the_time_is_lost(place, lost_s, goes_on):
    clock = VirtualClock()

    def lose_time(here):
        if here == place and len(body.driven) == 2 and clock.now_s() < 1:
            clock.advance(lost_s)

    class Sleepy(Wheels):
        async def sense(self):
            lose_time("sense")
            return await super().sense()

        async def drive(self, command):
            await super().drive(command)
            lose_time("drive")

    body, seen = Sleepy(), Collector(lambda _tick: lose_time("observe"))
    with nullcontext() if goes_on else pytest.raises(DeviceError, match="gave up after 10 s"):
        await run_loop(body, lambda _: lose_time("act") or FORWARD, rate_hz=10, ticks=5, clock=clock, observers=[seen])
    assert (FORWARD in body.driven[2:]) == goes_on


async def test_a_computer_that_wakes_from_sleep_does_not_drive_on(monkeypatch):
    body = Wheels()
    monkeypatch.setattr("evotick_runtime.safety.suspended_s", lambda: 3600.0 * (len(seen.ticks) >= 2))
    seen = Collector()
    with pytest.raises(DeviceError, match="gave up after 10 s"):
        await run_loop(body, forward, rate_hz=50, ticks=5, observers=[seen])
    assert FORWARD not in body.driven[2:]


async def test_a_period_longer_than_the_limit_is_no_outage():
    clock = VirtualClock()
    summary = await run_loop(Wheels(), lambda _: clock.advance(20) or FORWARD, rate_hz=0.02, ticks=3, clock=clock)
    assert (summary.ticks, summary.faults) == (3, 0)


@pytest.mark.parametrize("error", [RuntimeError("boom"), SystemExit(3), KeyboardInterrupt()])
async def test_an_error_on_tick_five_is_raised_after_the_stop(error):
    def failing(observation):
        if observation.t_s == 0.5:
            raise error
        return FORWARD

    body = Wheels()
    with pytest.raises(type(error)):
        await ticks_of(body, failing, ticks=None)
    assert body.driven == [FORWARD] * 5 + [REST]
    assert body.closed


async def test_the_first_error_is_raised_and_later_ones_are_its_notes():
    class Stuck(Wheels):
        async def stop(self):
            raise OSError("brake failed")

    body, seen = Stuck(), Collector()
    with pytest.raises(ZeroDivisionError) as raised:
        await run_loop(body, lambda _: 1 / 0, rate_hz=10, clock=VirtualClock(), observers=[seen])
    assert "brake failed" in raised.value.__notes__[0]
    assert body.closed
    assert seen.ending.startswith("ZeroDivisionError")


async def test_cancelling_again_and_again_does_not_cut_the_stop_short():
    class Slow(Wheels):
        async def stop(self):
            await asyncio.sleep(0.05)
            await super().stop()

    body = Slow()
    run = asyncio.create_task(run_loop(body, forward, rate_hz=10))
    await eventually(lambda: body.driven)
    while run.cancel():
        await asyncio.sleep(0.001)
    assert run.cancelled()
    assert (body.driven[-1], body.closed) == (REST, True)


async def test_a_stop_request_from_a_thread_does_not_wait_for_the_next_tick():
    body = Wheels()
    seen = Collector(lambda _tick: threading.Timer(0.01, seen.request_stop).start())
    summary = await asyncio.wait_for(run_loop(body, forward, rate_hz=0.001, observers=[seen]), PATIENCE_S)
    assert (body.driven, summary.ending) == ([FORWARD, REST], "stopped")


async def test_an_observer_that_cannot_start_leaves_the_body_unmoved():
    class Broken(Collector):
        async def start(self, info, request_stop):
            raise InputError("no such folder")

    body, first = Wheels(), Collector()
    with pytest.raises(InputError, match="no such folder"):
        await run_loop(body, forward, rate_hz=10, observers=[first, Broken()])
    assert (body.driven, body.closed, first.ending) == ([REST], True, "InputError: no such folder")


@pytest.mark.parametrize("combine", [lambda body: body, CombinedBody])
async def test_the_watchdog_stops_any_body_while_the_loop_is_blocked(combine):
    body, seen = Wheels(), Collector()

    def blocking(_observation):
        if len(seen.ticks) == 1:
            give_up_s = time.monotonic() + PATIENCE_S
            while body.driven[-1] != REST:
                assert time.monotonic() < give_up_s
                time.sleep(0.01)
        return FORWARD

    await run_loop(combine(body), blocking, rate_hz=50, ticks=3, observers=[seen])
    assert [tick.command for tick in seen.ticks] == [FORWARD, REST, FORWARD]
    assert "blocked" in seen.ticks[1].fault


class Lamp(Body):
    def __init__(self, name, on_stop=None, on_sense=None):
        self.senses, self.commands = [Channel(f"{name}_lux")], [Channel(name)]
        self.on_stop, self.on_sense, self.command = on_stop, on_sense, None

    async def sense(self):
        if self.on_sense:
            await self.on_sense()
        return {self.senses[0].name: Reading(1.0, 0.0)}

    async def drive(self, command):
        self.command = command

    async def stop(self):
        if self.on_stop:
            await self.on_stop()
        await super().stop()


async def test_one_failed_stop_does_not_prevent_the_rest(monkeypatch):
    async def fail():
        raise OSError("relay welded")

    monkeypatch.setattr("evotick_runtime.bodies.STOP_TIMEOUT_S", 0.05)
    lamps = Lamp("a", on_stop=fail), Lamp("b", on_stop=asyncio.Event().wait), Lamp("c")
    with pytest.raises(DeviceError, match=r"relay welded.*could not stop Lamp within 0.05 s"):
        await ticks_of(CombinedBody(*lamps), lambda _: {"a": 1, "b": 2, "c": 3}, ticks=1)
    assert [lamp.command for lamp in lamps] == [{"a": 1}, {"b": 2}, {"c": 0}]


async def test_combined_devices_are_read_at_the_same_time():
    both = asyncio.Barrier(2)
    body = CombinedBody(Lamp("a", on_sense=both.wait), Lamp("b", on_sense=both.wait))
    assert list(await asyncio.wait_for(body.sense(), PATIENCE_S)) == ["a_lux", "b_lux"]


@pytest.mark.parametrize(
    ("commands", "message"),
    [([Channel("a", low=1, high=2)], "safe value of a"), ([Channel("a"), Channel("a")], "more than one")],
)
async def test_channels_that_cannot_be_made_safe_are_refused(commands, message):
    body = Lamp("a")
    body.commands = commands
    with pytest.raises(InputError, match=message):
        await ticks_of(body, lambda _: {"a": 1})
    assert body.command is None

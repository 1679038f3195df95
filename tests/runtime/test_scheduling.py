import asyncio
import datetime
import gc
import os
import random
import subprocess
import sys
import time

import pytest

from evotick_runtime.clocks import RealClock, VirtualClock
from evotick_runtime.errors import InputError
from evotick_runtime.loop import run_loop
from evotick_runtime.summary import Durations
from rigs import FORWARD, REST, Collector, Wheels, forward


async def test_a_second_at_ten_hertz_is_ten_ticks_and_a_stop():
    body, seen, clock = Wheels(), Collector(), VirtualClock(start_s=50.0)
    summary = await run_loop(body, forward, rate_hz=10, seconds=1, clock=clock, observers=[seen], scene={"a": 1})
    assert [tick.observation.t_s for tick in seen.ticks] == [index / 10 for index in range(10)]
    assert body.driven == [FORWARD] * 10 + [REST]
    assert clock.now_s() == pytest.approx(51.0)
    assert (summary.ticks, summary.skipped, seen.ending, seen.info.scene) == (10, 0, "finished", {"a": 1})


async def test_an_overrun_skips_ticks_and_never_bursts():
    seen, clock = Collector(), VirtualClock()

    def slow_once(observation):
        clock.advance(0.35 if observation.t_s == 0.3 else 0.0)
        return FORWARD

    summary = await run_loop(Wheels(), slow_once, rate_hz=10, seconds=1, clock=clock, observers=[seen])
    assert [tick.index for tick in seen.ticks] == [0, 1, 2, 3, 7, 8, 9]
    slow, following = seen.ticks[3:5]
    assert (following.observation.now_s, following.observation.dt_s, following.skipped) == (0.7, 0.4, 3)
    assert slow.latency_s == pytest.approx(0.35)
    assert (summary.ticks, summary.skipped) == (7, 3)


async def test_deadlines_past_the_end_do_not_count_as_skipped():
    clock = VirtualClock()
    summary = await run_loop(Wheels(), lambda _: clock.advance(5) or FORWARD, rate_hz=10, seconds=1, clock=clock)
    assert (summary.ticks, summary.skipped) == (1, 9)


async def test_a_clock_that_wakes_late_does_not_make_the_rate_sag():
    class Sluggish(VirtualClock):
        async def sleep_until(self, deadline_s):
            await super().sleep_until(deadline_s + 0.0002)

    seen = Collector()
    summary = await run_loop(Wheels(), forward, rate_hz=1000, ticks=1001, clock=Sluggish(), observers=[seen])
    last = seen.ticks[-1].observation
    assert (last.t_s, last.now_s, summary.skipped) == (1.0, pytest.approx(1.0002), 0)
    assert summary.to_dict()["lateness_ms"] == pytest.approx({"p50": 0.2, "p99": 0.2, "max": 0.2})


async def test_the_date_may_jump(monkeypatch):
    true_time, seen = time.time, Collector()
    offsets = {2: -5.0, 4: datetime.timedelta(hours=1).total_seconds()}

    def jumping(observation):
        if offset := offsets.get(len(seen.ticks)):
            monkeypatch.setattr(time, "time", lambda: true_time() + offset)
        return FORWARD

    began_s = time.monotonic()
    await run_loop(Wheels(), jumping, rate_hz=50, ticks=8, observers=[seen])
    assert 8 / 50 <= time.monotonic() - began_s < 4
    assert seen.ticks[-1].observation.t_s < 4
    assert all(0 <= tick.observation.age_s("ir_left") < 4 for tick in seen.ticks)


async def test_the_real_clock_never_wakes_early():
    clock = RealClock()
    for wait_s in (0.0, 0.0005, 0.003, 0.01):
        deadline_s = clock.now_s() + wait_s
        await clock.sleep_until(deadline_s)
        assert clock.now_s() >= deadline_s


async def test_a_loop_with_no_time_to_spare_lets_other_tasks_run():
    seen = Collector()
    run = asyncio.create_task(run_loop(Wheels(), forward, rate_hz=100_000, observers=[seen]))
    while len(seen.ticks) < 20:
        await asyncio.sleep(0)
    seen.request_stop()
    assert (await run).ending == "stopped"


async def test_memory_does_not_grow_with_ticks():
    class Forgetful(Wheels):
        async def drive(self, command):
            pass

    blocks = []

    def counting(observation):
        if observation.t_s in (200.0, 2000.0):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
        return FORWARD

    await run_loop(Forgetful(), counting, rate_hz=10, ticks=20_001, clock=VirtualClock())
    assert blocks[1] - blocks[0] < 2000  # One block kept for each tick would be 18,000.


def test_percentiles_are_within_one_percent():
    generator = random.Random(1)
    values = [generator.lognormvariate(-7, 1.5) for _ in range(1000)]
    durations = Durations()
    for value in values:
        durations.add(value)
    for percent, exact in ((50, sorted(values)[499]), (99, sorted(values)[989])):
        assert exact <= durations.percentile_s(percent) <= exact * 1.01
    assert durations.max_s == max(values)


@pytest.mark.parametrize(
    "arguments",
    [{"rate_hz": 0}, {"rate_hz": float("nan")}, {"rate_hz": 10, "seconds": -1}, {"rate_hz": 10, "ticks": 0}],
)
async def test_an_impossible_schedule_is_refused(arguments):
    with pytest.raises(InputError, match="must be"):
        await run_loop(Wheels(), forward, **arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="real-time priority is offered on Linux only")
async def test_realtime_priority_lasts_for_the_ticks_or_is_refused_with_the_fix():
    policies, body = [], Wheels()

    def noting(_observation):
        policies.append(os.sched_getscheduler(0) & ~os.SCHED_RESET_ON_FORK)
        return FORWARD

    try:
        await run_loop(body, noting, rate_hz=100, ticks=1, realtime=True)
    except InputError as error:
        assert "rtprio" in str(error)
        assert body.driven == [REST]
    else:
        noting(None)
        assert policies == [os.SCHED_FIFO, os.SCHED_OTHER]


def test_the_loop_imports_neither_numba_nor_robots():
    code = "import sys, evotick_runtime.loop; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "evotick_drivers", "evotick_sims", "evotick_runtime.wheeled"} & set(modules.split())

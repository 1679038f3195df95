"""Recordings of the real tick loop."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from evotick_runtime.clocks import VirtualClock
from evotick_runtime.loop import run_loop
from evotick_runtime.recording.playback import RecordedBody
from evotick_runtime.recording.reader import Recording
from evotick_runtime.recording.writer import Recorder
from runtime.telemetry.samples import Tank, Thermostat

TESTS = Path(__file__).parents[2]
SCRIPT = """
import asyncio, sys
from evotick_runtime.errors import EvotickError
from evotick_runtime.loop import run_loop
from evotick_runtime.recording.writer import Recorder
from runtime.telemetry.samples import Tank

def controller(seen):
    print(seen.t_s, flush=True)
    return {"power": 0.5}

try:
    asyncio.run(run_loop(Tank(), controller, rate_hz=int(sys.argv[2]), observers=[Recorder(sys.argv[1])]))
except EvotickError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcap"


async def recorded(path, body, controller, rate_hz=10, **length):
    observers = [Recorder(path)]
    await run_loop(body, controller, rate_hz=rate_hz, clock=VirtualClock(7), observers=observers, **length)
    return list(Recording(path))


def test_after_kill_9_it_replays_to_within_a_second_of_the_end(path):
    command = [sys.executable, "-c", SCRIPT, path, "10"]
    with subprocess.Popen(command, cwd=TESTS, stdout=subprocess.PIPE, text=True) as run:
        times_s = [0.0]
        while times_s[-1] < 3:
            times_s.append(float(run.stdout.readline()))
        run.kill()
        times_s += map(float, run.stdout)
    recording = Recording(path)
    recorded_s = [tick.observation.t_s for tick in recording]
    assert recorded_s == times_s[1 : len(recorded_s) + 1]
    assert recorded_s[-1] >= times_s[-1] - 1
    assert (recording.truncated, recording.ending) == (True, None)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_stops_the_run_with_an_error_and_keeps_what_was_written(path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))\n"
    command = [sys.executable, "-B", "-c", limit + SCRIPT, path, "200"]
    run = subprocess.run(command, cwd=TESTS, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert "run.mcap is incomplete: File too large" in run.stderr
    assert "Traceback" not in run.stderr
    recording = Recording(path)
    assert len(list(recording)) > 10
    assert recording.truncated


async def test_a_dead_sensor_is_stale_in_the_recording_from_its_age_limit(path):
    ticks = await recorded(path, Tank(frozen_s=(0.95, 1.95)), Thermostat(), ticks=25)
    stale = [tick for tick in ticks if tick.stale]
    assert ticks[14].observation.age_s("temperature") == pytest.approx(0.5)  # At the limit itself.
    assert {tick.index for tick in stale} - {14} == {15, 16, 17, 18, 19}
    assert stale[-1].observation.age_s("temperature") == pytest.approx(1.0)
    for tick in stale:
        assert (tick.stale, tick.acted, tick.command) == (("temperature",), False, {"power": 0.0})
        assert "temperature" in tick.fault


async def test_a_run_that_raises_leaves_a_whole_recording_that_says_why(path):
    with pytest.raises(ZeroDivisionError):
        await recorded(path, Tank(), lambda seen: {"power": 1 / (0.5 - seen.t_s)})
    recording = Recording(path)
    assert len(list(recording)) == 5
    assert not recording.truncated
    assert recording.ending.startswith("ZeroDivisionError")


async def test_a_recording_is_a_body_that_repeats_its_senses_and_then_goes_stale(path):
    original = await recorded(path, Tank(frozen_s=(0.95, 1.25)), Thermostat(), ticks=20)
    again = await recorded(path.with_name("again.mcap"), RecordedBody(Recording(path)), Thermostat(), ticks=30)
    for first, second in zip(original, again[:20], strict=True):
        assert (dict(second.observation), second.command) == (dict(first.observation), first.command)
        assert second.observation.age_s("temperature") == pytest.approx(first.observation.age_s("temperature"))
    assert again[-1].stale == ("temperature",)


async def test_a_recorded_body_keeps_to_its_own_time_at_another_rate(path):
    original = await recorded(path, Tank(), Thermostat(), ticks=20)
    body = RecordedBody(Recording(path))
    slower = await recorded(path.with_name("slower.mcap"), body, Thermostat(), rate_hz=5, ticks=10)
    assert [dict(tick.observation) for tick in slower] == [dict(tick.observation) for tick in original[::2]]


def test_recording_and_50_viewers_skip_no_tick_and_memory_stays_flat():
    benchmark = TESTS.parent / "benchmarks" / "watching.py"
    result = json.loads(subprocess.check_output([sys.executable, benchmark, "--seconds=2", "--ticks=8000"]))
    timing, memory = result["timing"], result["memory"]
    assert (timing["viewers"], timing["viewers_with_every_tick"]) == (50, 49)
    assert (timing["ticks"], timing["skipped"], timing["ticks_recorded"]) == (20, 0, 20)
    assert memory["ticks_dropped"] == 0
    assert result["replay"]["ticks"] == 8000
    # One object kept for each tick would make 6,400. Two viewers can each hold 600 messages.
    assert memory["growth_objects"] < 2500

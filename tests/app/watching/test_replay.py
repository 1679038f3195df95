import asyncio
import csv
import json
import math
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from evotick.commands.replay import replay
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import InputError
from evotick_runtime.loop import run_loop
from evotick_runtime.recording.writer import Recorder
from evotick_runtime.telemetry.client import watch
from evotick_runtime.telemetry.schema import End
from runtime.telemetry.samples import Tank, Thermostat, make_tick, record

REPLAY = [sys.executable, "-m", "evotick", "replay"]


class Noting(Thermostat):
    """Keeps all that it is told. Overruns at 0.3 s and gives NaN at 3 s."""

    async def start(self, clock, period_s):
        await super().start(clock, period_s)
        self.clock, self.told = clock, [period_s]

    async def act(self, seen):
        self.told.append((dict(seen), seen.t_s, seen.dt_s, seen.now_s, seen.age_s("temperature")))
        if seen.t_s == 0.3:
            self.clock.advance(0.35)
        command = super().act(seen)
        return {"power": math.nan} if seen.t_s == 3 else command


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcap"


@pytest.fixture
def original(path):
    """A run with skipped ticks, a stale spell and a refused command."""
    controller, body = Noting(), Tank(frozen_s=(1.05, 2.05))
    clock, observers = VirtualClock(1234.5678), [Recorder(path)]
    asyncio.run(run_loop(body, controller, rate_hz=10, clock=clock, seconds=8, observers=observers))
    return controller


@contextmanager
def playback(path, *options):
    command = [*REPLAY, path, "--dashboard", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.fullmatch(r"dashboard: (\S+)\n", process.stderr.readline())[1]
        finally:
            process.kill()


def test_the_controller_is_told_exactly_what_the_recorded_one_was(path, original):
    again = Noting()
    result = replay(path, controller=again)
    assert again.told == original.told
    assert (result.ticks, result.seconds, result.skipped, result.truncated) == (77, 8.0, 3, False)
    assert result.faults == result.stale + 1 > 4
    comparison = result.controller
    assert (comparison.acted, comparison.compared) == (77 - result.stale, 77 - result.faults)
    assert (comparison.differing, comparison.max_difference) == (0, {"power": 0.0})


def test_differences_are_measured_after_limits_and_exported(path, tmp_path):
    answers = iter([0.25, 0.25, 0.5, 7.0])
    record(path, map(make_tick, range(4)))
    result = replay(path, controller=lambda seen: {"power": next(answers)}, csv=tmp_path / "run.csv")
    assert result.to_dict()["controller"] == {
        "inner_compared": 0,
        "max_inner_difference": 0.0,
        "acted": 4,
        "compared": 4,
        "differing": 2,
        "first_differing_tick": 2,
        "max_difference": {"power": 0.75},
        "mean_difference": {"power": pytest.approx(0.25)},
    }
    assert "differs on 2 of 4 ticks compared, first on tick 2" in str(result)
    with (tmp_path / "run.csv").open() as file:
        assert [row["inner.rerun_power"] for row in csv.DictReader(file)] == ["0.25", "0.25", "0.5", "1.0"]


def test_a_controller_for_another_body_is_a_clear_error_and_leaves_no_table(path, tmp_path):
    with pytest.raises(InputError, match=r"on tick 0.*\['power'\]"):
        replay(record(path, [make_tick(0)]), controller=lambda seen: {"left": 0}, csv=tmp_path / "run.csv")
    assert not (tmp_path / "run.csv").exists()


@pytest.mark.parametrize("speed", [0, -1, math.nan, math.inf])
def test_an_impossible_speed_is_refused(path, speed):
    with pytest.raises(InputError, match="speed"):
        replay(path, dashboard=True, speed=speed)


def test_the_command_reports_a_cut_file_as_truncated(path, monkeypatch):
    monkeypatch.setattr(type(path), "replace", lambda *_: None)  # It stays as a run leaves it before its end.
    data = record(path, map(make_tick, range(5))).read_bytes()
    path.write_bytes(data[: data.index(b'"index":3')])
    result = json.loads(subprocess.check_output([*REPLAY, path, "--json"]))
    assert (result["ticks"], result["truncated"], result["ending"]) == (3, True, None)
    assert "truncated" in str(replay(path))


def test_the_command_refuses_a_foreign_file_in_one_line(path):
    path.write_text("not a recording")
    run = subprocess.run([*REPLAY, path], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert re.fullmatch(r"error: .*run.mcap is not an MCAP file; .*\n", run.stderr)


def test_the_dashboard_waits_for_a_viewer_and_its_stop_leaves_the_result_whole(path):
    record(path, [make_tick(0, jpeg=b"\xff\xd8"), make_tick(1), make_tick(36_000), make_tick(36_001)])
    with playback(path) as (process, address), watch(address) as viewer:
        messages = iter(viewer)
        assert sorted(type(next(messages)).__name__ for _ in range(3)) == [
            "Frame",
            "TickMessage",
            "TickMessage",
        ]
        viewer.stop()  # The next tick is an hour away.
        assert (viewer.start.mode, list(messages)) == ("replay", [End("stopped")])
        assert json.loads(process.communicate()[0])["ticks"] == 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_waiting_replay_quietly_and_leaves_no_half_table(path, tmp_path):
    with playback(record(path, [make_tick(0)]), "--csv", tmp_path / "run.csv") as (process, _):
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode != 0
    assert not (tmp_path / "run.csv").exists()

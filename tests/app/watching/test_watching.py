import asyncio
import re
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from evotick.commands.observers import observers_for, watch_evolution
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import InputError
from evotick_runtime.loop import run_loop
from evotick_runtime.telemetry.client import watch
from evotick_runtime.telemetry.schema import End, Generation, Paths
from runtime.telemetry.samples import Tank, Thermostat, stalled_viewer


def run(ticks, **watchers):
    observers = observers_for(**watchers)
    return asyncio.run(
        run_loop(Tank(), Thermostat(), rate_hz=10, clock=VirtualClock(), ticks=ticks, observers=observers)
    )


def generation(number, **extra):
    return {
        "generation": number,
        "evaluations": 30 * number,
        "stage": "task",
        "best": 1.0,
        "mean": None,
    } | extra


def test_a_plain_run_imports_no_watcher():
    code = "import sys, evotick.commands.observers as w; assert w.observers_for() == []; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "evotick.commands.observers" in modules
    assert not modules & {"mcap", "websockets", "evotick.dashboard"}


def test_the_addresses_go_to_stderr(capsys):
    run(1, dashboard=True)
    printed = capsys.readouterr()
    assert printed.out == ""
    pattern = r"dashboard: http://127.0.0.1:(\d+)/#token=[\w-]{22}\ntelemetry: ws://127.0.0.1:\1/telemetry\n"
    assert re.search(pattern, printed.err)


def test_a_taken_port_leaves_no_recording_in_the_way(tmp_path):
    with (
        watch_evolution(scene={}, request_stop=lambda: None) as other,
        pytest.raises(InputError, match="port"),
    ):
        run(1, record=tmp_path / "run.mcap", dashboard=True, port=other.server.port)
    assert list(tmp_path.iterdir()) == []


def test_a_late_viewer_gets_the_whole_curve_and_the_newest_paths():
    with watch_evolution(scene={"title": "avoid"}, request_stop=lambda: None) as watcher:
        with stalled_viewer(watcher.server.url):
            for number in range(3000):
                watcher.publish(generation(number, paths=np.full((1, 2, 2), number), unrelated=object()))
            watcher.publish(generation(3000, best=np.float64(2.0)))
        with watch(watcher.server.url) as viewer:
            messages = iter(viewer)
            curve, paths = [next(messages) for _ in range(3001)], next(messages)
    assert (viewer.start.mode, viewer.start.scene) == ("evolve", {"title": "avoid"})
    assert [point.generation for point in curve] == list(range(3001))
    assert curve[-1] == Generation(3000, 90000, "task", 2.0, None)
    assert paths == Paths(2999, [[[2999, 2999], [2999, 2999]]])


def test_viewers_learn_why_an_evolution_ended():
    with ExitStack() as viewers:
        with pytest.raises(InputError), watch_evolution(scene={}, request_stop=lambda: None) as watcher:
            viewer = viewers.enter_context(watch(watcher.server.url))
            raise InputError("no room")
        assert list(viewer) == [End("error: no room")]


def test_a_live_run_does_not_wait_for_numba():
    code = (
        "import sys, evotick; evotick.run(lambda _: dict(left=0, right=0), seconds=0.1); print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"

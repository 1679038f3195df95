import http.client
import random
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import msgpack
import numpy as np
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from evotick_runtime.errors import InputError
from evotick_runtime.telemetry import routes
from evotick_runtime.telemetry.broadcast import KEPT_TICKS
from evotick_runtime.telemetry.client import watch
from evotick_runtime.telemetry.routes import Page
from evotick_runtime.telemetry.schema import (
    MAX_COMMAND_BYTES,
    MAX_MESSAGE_BYTES,
    VERSION,
    Dropped,
    End,
    Frame,
    Start,
    TickMessage,
)
from evotick_runtime.telemetry.server import TelemetryServer
from runtime.telemetry.samples import INFO, make_tick, stalled_viewer, wait_until


@pytest.fixture
def stops():
    return []


@pytest.fixture
def server(stops):
    server = TelemetryServer(Start.of(INFO), lambda: stops.append(1), pages={"/": Page("text/html", b"hello")})
    yield server
    server.close("finished")


def publish(server, indexes, **changes):
    for index in indexes:
        server.publish(TickMessage.of(make_tick(index, **changes)))


def get(server, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def close_code_after(server, message):
    with connect(server.url, proxy=None) as viewer:
        viewer.recv()
        viewer.send(message)
        with pytest.raises(ConnectionClosed) as closed:
            viewer.recv(30)
    return closed.value.rcvd.code


def test_another_msgpack_library_reads_the_documented_messages(server):
    with connect(server.url, proxy=None) as viewer:
        start = msgpack.unpackb(viewer.recv())
        publish(server, [0], inner={"flow": np.float32(1.5)}, stale=("temperature",), fault="old", skipped=2)
        server.publish(Frame(0, b"\xff\xd8"))
        server.close("finished")
        tick, frame, end = (msgpack.unpackb(message) for message in viewer)
    assert start == {
        "type": "start",
        "version": 1,
        "mode": "run",
        "rate_hz": 10.0,
        "senses": [{"name": "temperature", "unit": "°C", "low": None, "high": None, "safe": 0.0, "max_age_s": None}],
        "commands": [{"name": "power", "unit": "", "low": 0.0, "high": 1.0, "safe": 0.0, "max_age_s": None}],
        "scene": {"title": "heater"},
    }
    assert tick == {
        "type": "tick",
        "index": 0,
        "t_s": 0.0,
        "dt_s": 0.1,
        "now_s": 50.0,
        "senses": {"temperature": 20.0},
        "ages_s": {"temperature": pytest.approx(0.013)},
        "commands": {"power": 0.25},
        "inner": {"flow": 1.5},
        "lateness_s": 0.001,
        "latency_s": 0.002,
        "skipped": 2,
        "stale": ["temperature"],
        "fault": "old",
        "acted": True,
    }
    assert frame == {"type": "frame", "index": 0, "jpeg": b"\xff\xd8"}
    assert end == {"type": "end", "ending": "finished"}


def test_a_late_viewer_gets_the_recent_ticks(server):
    publish(server, range(1000))
    with watch(server.url) as viewer:
        server.close("finished")
        *ticks, end = viewer
    assert [tick.index for tick in ticks] == list(range(1000 - KEPT_TICKS, 1000))
    assert end == End("finished")


def test_a_stalled_viewer_loses_only_its_own_ticks_and_is_cut_off_at_the_end(server, caplog):
    with stalled_viewer(server.url), watch(server.url) as viewer:
        messages = iter(viewer)
        for first in range(0, 3000, 100):
            publish(server, range(first, first + 100))
            assert [next(messages).index for _ in range(100)] == list(range(first, first + 100))
        server.close("finished")
        assert list(messages) == [End("finished")]
    assert 2000 < server.dropped_ticks < 3000  # The rest went into socket buffers.
    assert f"ticks={server.dropped_ticks}" in caplog.text


def test_a_viewer_that_resumes_is_told_exactly_what_it_lost(server):
    with watch(server.url) as viewer:
        publish(server, range(3000), fault="x" * 2000)
        expected, lost = 0, 0
        for message in viewer:
            if isinstance(message, Dropped):
                expected, lost = expected + message.ticks, lost + message.ticks
                continue
            assert message.index == expected
            expected += 1
            if expected == 3000:
                break
    assert lost > 0


def test_stopping_needs_the_token(server, stops):
    with watch(f"{server.url}#token=wröng") as viewer:
        viewer.stop()
        with pytest.raises(InputError, match="wrong token"):
            list(viewer)
    assert stops == []
    with watch(f"{server.url}#token={server.token}") as viewer:
        viewer.stop()
        wait_until(lambda: stops == [1])


def test_it_listens_on_loopback_only(server):
    ours = [link.laddr for link in psutil.Process().net_connections() if link.laddr.port == server.port]
    assert [address.ip for address in ours] == ["127.0.0.1"]


@pytest.mark.parametrize("host", ["site.example", "127.0.0.1.site.example:80", "localhost:80@site.example"])
def test_a_foreign_host_header_is_refused(server, host):
    assert get(server, "/", Host=host)[0] == 403
    assert get(server, "/telemetry", Host=host)[0] == 403


@pytest.mark.parametrize("origin", ["http://site.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_a_foreign_origin_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.url, origin=origin, proxy=None)


def test_only_the_given_pages_are_served(server):
    assert get(server, "/?x=1") == (200, b"hello")
    assert get(server, "/", Host="localhost:9000") == (200, b"hello")  # As through a tunnel.
    assert get(server, "/../pyproject.toml")[0] == 404


def test_viewers_are_limited_in_number(server, monkeypatch):
    monkeypatch.setattr(routes, "MAX_VIEWERS", 2)
    with watch(server.url), watch(server.url), pytest.raises(InvalidStatus, match="503"):
        connect(server.url, proxy=None)


def test_a_command_over_the_size_limit_closes_that_connection(server):
    assert close_code_after(server, bytes(MAX_COMMAND_BYTES)) == 1003
    assert close_code_after(server, bytes(MAX_COMMAND_BYTES + 1)) == 1009


def test_a_message_over_the_size_limit_is_left_out_and_reported(server, caplog):
    with watch(server.url) as viewer:
        server.publish(Frame(0, bytes(MAX_MESSAGE_BYTES)))
        server.publish(Frame(1, bytes(MAX_MESSAGE_BYTES - 100)))
        assert next(iter(viewer)).index == 1
        server.close("finished")
    assert "too large to send" in caplog.text


def test_cut_commands_and_garbage_stop_nothing(server, stops, caplog):
    command, chance = msgpack.packb({"type": "stop", "token": server.token}), random.Random(2)
    cuts = [command[:size] for size in range(len(command))]
    garbage = [chance.randbytes(chance.randrange(1, 60)) for _ in range(30)]
    odd = ["stop", b"\x81\xa1x" + b"\x91" * 1000, command[:-1] + b"\xff", msgpack.packb({"type": "go"})]
    assert {close_code_after(server, message) for message in cuts + garbage + odd} == {1003}
    assert stops == []
    assert not [entry for entry in caplog.records if entry.levelname == "ERROR"]


def test_a_command_split_at_every_point_is_obeyed(server, stops):
    command = msgpack.packb({"type": "stop", "token": server.token})
    with connect(server.url, proxy=None) as viewer:
        for cut in range(1, len(command)):
            viewer.send([command[:cut], command[cut:]])
        wait_until(lambda: len(stops) == len(command) - 1)


def test_closing_leaves_no_thread_or_socket_whatever_is_connected():
    threads, process = threading.active_count(), psutil.Process()
    server = TelemetryServer(Start.of(INFO), lambda: None)
    with ExitStack() as stack:
        for data in (b"", b"GET / HT", random.Random(3).randbytes(500)):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(data)
        stack.enter_context(stalled_viewer(server.url))
        server.close("finished")
        assert not [link for link in process.net_connections() if link.laddr.port == server.port]
    assert threading.active_count() <= threads


def test_a_port_that_cannot_be_used_is_a_clear_error(server):
    with pytest.raises(InputError, match=f"port {server.port}: .* Choose another"):
        TelemetryServer(Start.of(INFO), lambda: None, port=server.port)
    with pytest.raises(InputError, match="port 70000 does not exist"):
        TelemetryServer(Start.of(INFO), lambda: None, port=70000)


def test_a_huge_scene_is_refused():
    with pytest.raises(InputError, match="scene"):
        TelemetryServer(Start(VERSION, "run", scene={"title": "x" * MAX_MESSAGE_BYTES}), lambda: None)


def test_watching_imports_neither_numba_nor_robots():
    code = (
        "import sys, evotick_runtime.telemetry.observer, evotick_runtime.telemetry.client,"
        "evotick_runtime.recording.writer, evotick_runtime.recording.export,"
        "evotick_runtime.recording.playback; print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "evotick_runtime.recording.reader" in modules
    assert not modules & {"numba", "evotick_sims", "evotick_drivers", "evotick_runtime.wheeled"}

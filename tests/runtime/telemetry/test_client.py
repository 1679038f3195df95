import random
import socket
import threading
from contextlib import contextmanager, suppress

import msgpack
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.telemetry.client import watch
from evotick_runtime.telemetry.schema import MAX_MESSAGE_BYTES, End

START = msgpack.packb({"type": "start", "version": 1, "mode": "run", "added_later": 1})
END = msgpack.packb({"type": "end", "ending": "finished"})


@contextmanager
def server_sending(messages):
    def send(connection):
        with suppress(ConnectionClosed):
            for message in messages:
                connection.send(message)

    with serve(send, "127.0.0.1", 0, compression=None) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/telemetry"
    thread.join()


def read_all(url):
    with watch(url) as viewer:
        return list(viewer)


def test_fields_and_types_from_a_later_release_are_ignored():
    with server_sending([START, msgpack.packb({"type": "weights", "values": [1]}), END]) as url:
        assert read_all(url) == [End("finished")]


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([msgpack.packb({"type": "start", "version": 2})], "version 2"),
        ([END], "did not begin"),
        ([START], "lost before the run's end"),
        ([START, bytes(MAX_MESSAGE_BYTES + 1)], "too big"),
        ([START, "text"], "other than evotick"),
    ],
)
def test_a_server_that_misbehaves_is_a_clear_error(messages, reason):
    with server_sending(messages) as url, pytest.raises(DeviceError, match=reason):
        read_all(url)


def test_cut_messages_and_garbage_are_clear_errors():
    chance, messages = random.Random(4), [START, END]
    with server_sending(messages) as url:
        for bad in [END[:size] for size in range(len(END))] + [chance.randbytes(20) for _ in range(20)]:
            messages[1] = bad
            with pytest.raises(DeviceError, match="other than evotick"):
                read_all(url)


def test_stop_without_a_token_says_what_is_missing():
    with server_sending([START, END]) as url, watch(url) as viewer, pytest.raises(InputError, match="#token"):
        viewer.stop()


@pytest.mark.parametrize("address", ["127.0.0.1:8000", "ws://127.0.0.1", "ws://127.0.0.1:port", "ws://["])
def test_a_malformed_address_is_a_clear_error(address):
    with pytest.raises(InputError, match="not a telemetry address"):
        read_all(address)


def test_a_run_that_is_over_is_a_clear_error():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match="still going"):
            read_all(f"ws://127.0.0.1:{unlistening.getsockname()[1]}")

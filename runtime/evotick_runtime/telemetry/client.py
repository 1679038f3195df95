"""A viewer for scripts and notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.telemetry.routes import TELEMETRY_PATH
from evotick_runtime.telemetry.schema import (
    MAX_MESSAGE_BYTES,
    VERSION,
    Dropped,
    End,
    Frame,
    Generation,
    Message,
    Paths,
    Refused,
    Start,
    Stop,
    TickMessage,
)

_KINDS: dict[Any, type[Message]] = {
    kind.__struct_config__.tag: kind for kind in (Start, TickMessage, Frame, Generation, Paths, Dropped, Refused, End)
}
_GREETING_S = 10.0


class _Envelope(msgspec.Struct):
    type: str
    version: int = VERSION


class Viewer:
    """Iterate over it for the messages after `start`, up to and including `End`."""

    def __init__(self, connection: ClientConnection, token: str) -> None:
        self._connection = connection
        self._token = token
        self._ended = False
        start = self._receive(_GREETING_S)
        if not isinstance(start, Start):
            raise DeviceError("the server did not begin with a start message; check the address")
        self.start = start

    def __iter__(self) -> Iterator[Message]:
        while not self._ended:
            message = self._receive(None)
            if isinstance(message, Refused):
                raise InputError(f"the command was refused: {message.reason}")
            self._ended = isinstance(message, End)
            if message is not None:
                yield message

    def stop(self) -> None:
        """Ask the run to end. Keep iterating to see it do so, or to be told that the token was wrong."""
        if not self._token:
            raise InputError("stopping needs the token; use the whole address, with its #token= part")
        try:
            self._connection.send(msgspec.msgpack.encode(Stop(self._token)))
        except ConnectionClosed:
            return  # The run is over, or iterating will report the lost connection.

    def _receive(self, timeout_s: float | None) -> Message | None:
        try:
            return _decode(self._connection.recv(timeout_s, decode=False))
        except (ConnectionClosed, TimeoutError) as error:
            raise DeviceError(f"telemetry was lost before the run's end: {error}") from None


@contextmanager
def watch(address: str) -> Iterator[Viewer]:
    """Connect to the dashboard's address or to the telemetry's, as a run prints them."""
    url, token = _split(address)
    try:
        connection = connect(url, max_size=MAX_MESSAGE_BYTES, proxy=None, ping_interval=None, close_timeout=1)
    except (OSError, WebSocketException) as error:
        raise DeviceError(f"cannot watch {url}: {error}. Check that the run is still going") from None
    with connection:
        yield Viewer(connection, token)


def _split(address: str) -> tuple[str, str]:
    mistake = InputError(f"{address!r} is not a telemetry address, such as ws://127.0.0.1:8000/telemetry")
    try:
        parts = urlsplit(address)
        if parts.scheme not in ("ws", "http") or not parts.hostname or not parts.port:
            raise mistake
    except ValueError:
        raise mistake from None
    return f"ws://{parts.netloc}{TELEMETRY_PATH}", parse_qs(parts.fragment).get("token", [""])[0]


def _decode(data: bytes) -> Message | None:
    """Return None for a type that a later release added."""
    try:
        envelope = msgspec.msgpack.decode(data, type=_Envelope)
        if envelope.version != VERSION:
            raise DeviceError(
                f"the server sends telemetry version {envelope.version} and this client reads {VERSION}; "
                "install the same evotick on both"
            )
        kind = _KINDS.get(envelope.type)
        return msgspec.msgpack.decode(data, type=kind) if kind else None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DeviceError(f"the server sent something other than evotick telemetry: {error}") from None

"""Put an emulated device on a loopback port or a pseudo-terminal."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from evotick_drivers.transport.faults import FaultInjector, Write
from evotick_runtime.errors import InputError
from evotick_runtime.process.stopping import cancel_all

LOOPBACK = "127.0.0.1"
_CHUNK_BYTES = 65_536

Responder = Callable[[bytes], Awaitable[list[bytes]]]
"""A device's side of one connection: bytes in, replies out."""


@asynccontextmanager
async def serve_tcp(
    new_responder: Callable[[], Responder],
    injector: FaultInjector | None = None,
    port: int = 0,
    repeat_s: float | None = None,
) -> AsyncIterator[str]:
    """Yield the URL. Leaving the block cuts every connection.

    For a device that speaks unasked, the responder is also called with no bytes after each `repeat_s` of silence.
    """
    conversations: set[asyncio.Task[None]] = set()
    faults = injector or FaultInjector()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def write(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        task = asyncio.create_task(_converse(reader, write, new_responder(), faults, repeat_s))
        conversations.add(task)
        task.add_done_callback(conversations.discard)
        task.add_done_callback(lambda _task: writer.transport.abort())

    try:
        server = await asyncio.start_server(accept, LOOPBACK, port)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot serve on port {port}: {getattr(error, 'strerror', error)}") from None
    try:
        yield f"tcp://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        await cancel_all(*conversations)


@asynccontextmanager
async def serve_pty(
    new_responder: Callable[[], Responder], injector: FaultInjector | None = None
) -> AsyncIterator[str]:
    """Yield the URL of a new serial port. A wire cannot hang up, so a disconnect only cuts a reply short."""
    if sys.platform == "win32":
        raise InputError("Windows has no pseudo-terminals; emulate the robot over TCP instead")
    import tty

    ours, theirs = os.openpty()  # `theirs` stays open here too, so that clients can come and go.
    tty.setraw(theirs)
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(ours, "rb", buffering=0)
    )

    async def write(data: bytes) -> None:
        with suppress(BlockingIOError):  # Like a UART, it does not wait for a reader.
            os.write(ours, data)

    async def keep_conversing(responder: Responder, faults: FaultInjector) -> None:
        while not (reader.at_eof() or reader.exception()):
            await _converse(reader, write, responder, faults)

    task = asyncio.create_task(keep_conversing(new_responder(), injector or FaultInjector()))
    try:
        yield f"serial://{os.ttyname(theirs)}"
    finally:
        transport.close()
        await cancel_all(task)
        os.close(theirs)


async def _converse(
    reader: asyncio.StreamReader,
    write: Write,
    responder: Responder,
    injector: FaultInjector,
    repeat_s: float | None = None,
) -> None:
    with suppress(OSError):
        while (chunk := await _next_chunk(reader, repeat_s)) is not None:
            for reply in filter(None, await responder(chunk)):
                await injector.deliver(reply, write)


async def _next_chunk(reader: asyncio.StreamReader, patience_s: float | None) -> bytes | None:
    """Empty after a silence, and None at the end."""
    try:
        async with asyncio.timeout(patience_s) as waiting:
            return await reader.read(_CHUNK_BYTES) or None
    except TimeoutError:
        return b"" if waiting.expired() else None

"""Serve any `Chip` over the wire protocol."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.fpta.protocol import MAX_LINE_BYTES, answer
from evotick_drivers.transport.faults import FaultInjector
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import Responder, serve_tcp
from evotick_runtime.chip import CONFIG_BITS, Chip


def serve_chip(chip: Chip, injector: FaultInjector | None = None, port: int = 0) -> AbstractAsyncContextManager[str]:
    """Use as `async with serve_chip(chip) as url`. All clients share the one chip, which starts blank."""
    # A model compiles on first use, which must not happen while a client is waiting.
    blank = bytes(CONFIG_BITS // 8)
    chip.program(blank)
    chip.set([0], [0.0])
    chip.get([1])
    chip.program(blank)

    def new_responder() -> Responder:
        splitter = LineSplitter(MAX_LINE_BYTES)

        async def respond(chunk: bytes) -> list[bytes]:
            return [answer(chip, line) for line in splitter.feed(chunk) if line != b""]

        return respond

    return serve_tcp(new_responder, injector, port)

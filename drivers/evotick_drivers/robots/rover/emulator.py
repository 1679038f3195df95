"""Serve a wheeled body as the rover's sketch would."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.emulated_body import EmulatedBody, sensor_levels
from evotick_drivers.robots.rover import protocol
from evotick_drivers.robots.rover.protocol import Identity, sentence
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import Responder
from evotick_runtime.interfaces import Body
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

_USUAL_ANGLES_DEG = {"ir_left_45": 45.0, "ir_0": 0.0, "ir_right_45": -45.0}


class RoverEmulator:
    def __init__(self, body: Body, emulation: Emulation) -> None:
        self._emulation, self._angles_deg = emulation, emulation.sensor_angles_deg or _USUAL_ANGLES_DEG
        self._body = EmulatedBody(body, protocol.SCALE.most, emulation.lockstep_s, self._speeds_at)
        self._speeds, self._stop_at_s = (0, 0), 0.0

    def serve(self) -> AbstractAsyncContextManager[str]:
        return self._body.served(self._new_responder, self._emulation, {"model": protocol.NAME})

    def _speeds_at(self, now_s: float) -> tuple[int, int]:
        return self._speeds if now_s < self._stop_at_s else (0, 0)

    def _new_responder(self) -> Responder:
        splitter = LineSplitter(protocol.MAX_REQUEST_BYTES)

        async def respond(chunk: bytes) -> list[bytes]:
            requests = (protocol.fields_of(line or b"") for line in splitter.feed(chunk))
            return [await self._reply(*fields) for fields in requests if fields]

        return respond

    async def _reply(self, letter: str, *fields: str) -> bytes:
        levels = await self._body.levels()
        speeds = [levels[name] for name in WHEEL_SPEED_NAMES if name in levels]
        match letter, *(protocol.numbers_in(fields) or ()):
            case "I", serial:
                return sentence("i", serial, *Identity(self._angles_deg, bool(speeds)).fields())
            case "N", serial:
                values = (*sensor_levels(levels, self._angles_deg), *speeds)
                return sentence("n", serial, *(round(each * protocol.FULL_SCALE) for each in values))
            case "A", int(serial), int(left), int(right), int(hold_ms) if 0 <= hold_ms <= protocol.MAX_HOLD_MS:
                self._speeds, self._stop_at_s = (left, right), self._body.now_s() + hold_ms / 1e3
                await self._body.commanded()
                return sentence("a", serial)
        return b""

"""Serve a wheeled body as an e-puck2. Like the real one, it repeats its last command for ever."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

import numpy as np

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.emulated_body import EmulatedBody
from evotick_drivers.robots.epuck import MODEL
from evotick_drivers.robots.epuck2 import protocol
from evotick_drivers.robots.epuck2.client import NAME
from evotick_drivers.robots.epuck2.protocol import COMMAND, Sensors
from evotick_drivers.robots.firmware import Firmware, wrapped
from evotick_drivers.transport.serving import Responder
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body
from evotick_runtime.wheeled import PIXEL_NAMES

_PACKETS_EVERY_S = 0.03
"""Assumed."""


class Epuck2Emulator:
    def __init__(self, body: Body, emulation: Emulation) -> None:
        if emulation.serial:
            raise InputError("an epuck2 is on Wi-Fi; for one on a serial link, use the model epuck")
        self._firmware, self._emulation = Firmware(MODEL), emulation
        self._firmware.full_drive = full_drive = MODEL.scale.for_speed(emulation.top_speed_cm_s)
        self._body = EmulatedBody(body, full_drive, emulation.lockstep_s, lambda _now_s: self._firmware.speeds)
        self._steps, self._counted_s = np.zeros(2), 0.0

    def serve(self) -> AbstractAsyncContextManager[str]:
        options = {"model": NAME} | MODEL.scale.options(self._body.full_drive)
        repeat_s = None if self._body.in_lockstep else _PACKETS_EVERY_S
        return self._body.served(self._new_responder, self._emulation, options, repeat_s)

    def _new_responder(self) -> Responder:
        pending, wants = bytearray(), None

        async def respond(chunk: bytes) -> list[bytes]:
            nonlocal wants
            pending.extend(chunk)
            while len(pending) >= COMMAND.size:
                packet_id, wanted, _, left, right = COMMAND.unpack_from(pending)
                del pending[: COMMAND.size]
                if packet_id == protocol.COMMAND_ID:
                    self._firmware.drive(left, right)
                    if wants is not None:  # The first only starts the stream.
                        await self._body.commanded()
                    wants = wanted
            return [] if wants is None else self._packets(wants, await self._body.levels())

        return respond

    def _packets(self, wants: int, levels: Mapping[str, float]) -> list[bytes]:
        firmware, now_s = self._firmware, self._body.now_s()
        firmware.levels = levels
        # A stepper motor that is told to stop takes no more steps.
        self._steps += np.where(firmware.speeds, firmware.measured_speeds(), 0) * (now_s - self._counted_s)
        self._counted_s, steps = now_s, tuple(wrapped(round(each), 16) for each in self._steps)
        packets = [_image_packet(levels)] if wants & protocol.WANTS_IMAGE else []
        if wants & protocol.WANTS_SENSORS:
            packets.append(Sensors(tuple(firmware.proximity()), tuple(firmware.ambient_light()), steps).packet())
        return packets or [bytes([protocol.EMPTY])]


def _image_packet(levels: Mapping[str, float]) -> bytes:
    """The body has only a line camera, so every row is the same."""
    shades = np.repeat([255 * levels.get(name, 0.0) for name in PIXEL_NAMES], protocol.WIDTH_PX)
    line = shades.reshape(protocol.WIDTH_PX, -1).mean(axis=1).round().astype(np.uint8)
    return protocol.image_packet(np.broadcast_to(line[:, None], (protocol.HEIGHT_PX, protocol.WIDTH_PX, 3)))

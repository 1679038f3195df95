"""The packets of the e-puck2's Wi-Fi firmware. Numbers are little-endian, but for pixels. No I/O here."""

import struct
from typing import NamedTuple

import numpy as np

from evotick_runtime.errors import DeviceError
from evotick_runtime.perception.retina import Image
from evotick_runtime.safety import check_reading

WANTS_IMAGE, WANTS_SENSORS = 1, 2
IMAGE, SENSORS, EMPTY = 1, 2, 3
"""The first byte of each packet that the robot sends."""
WIDTH_PX, HEIGHT_PX = 160, 120
COMMAND, COMMAND_ID = struct.Struct("<3B2h14x"), 0x80
"""Its id, what is wanted, flags, and two speeds. The rest is for lamps and sound."""
_SENSORS = struct.Struct("<B37x8h8hH8x2hH19x")
_PACKET_BYTES = {IMAGE: 1 + 2 * WIDTH_PX * HEIGHT_PX, SENSORS: _SENSORS.size, EMPTY: 1}
_FULL_SCALE = 4095
_SHIFTS, _MASKS = np.array([11, 5, 0]), np.array([31, 63, 31])
_FAR_MM, _FULL_BATTERY = 2000, 3400


class Sensors(NamedTuple):
    proximity: tuple[int, ...]
    light: tuple[int, ...]
    steps: tuple[int, ...]
    """Of each wheel. They wrap round at 16 bits."""

    def packet(self) -> bytes:
        return _SENSORS.pack(SENSORS, *self.proximity, *self.light, _FAR_MM, *self.steps, _FULL_BATTERY)


def command_packet(wants: int, left: int, right: int) -> bytes:
    return COMMAND.pack(COMMAND_ID, wants, 0, left, right)


def parse_sensors(packet: bytes) -> Sensors:
    values = _SENSORS.unpack(packet)[1:]
    for value in values[:16]:
        check_reading("an infrared sensor", value, 0, _FULL_SCALE)
    return Sensors(values[:8], values[8:16], values[17:19])


def parse_image(packet: bytes) -> Image:
    """Each pixel has five bits of red, six of green and five of blue."""
    pixels = np.frombuffer(packet, ">u2", offset=1).reshape(HEIGHT_PX, WIDTH_PX, 1)
    return np.asarray(np.rint((pixels >> _SHIFTS & _MASKS) * (255 / _MASKS)), np.uint8)


def image_packet(image: Image) -> bytes:
    parts = np.rint(image * (_MASKS / 255)).astype(np.int64) << _SHIFTS
    return bytes([IMAGE]) + bytes(parts.sum(axis=2).astype(">u2").tobytes())


class PacketSplitter:
    """Only a packet's first byte says how long it is. After one that is no id, nothing more can be trusted."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """Raise `DeviceError` if the stream is out of step."""
        self._pending += chunk
        packets = []
        while self._pending:
            if (size := _PACKET_BYTES.get(self._pending[0])) is None:
                start, self._pending = bytes(self._pending[:20]), self._pending[:1]
                raise DeviceError(f"sent {start!r}, which is no packet of an e-puck2")
            if len(self._pending) < size:
                break
            packets.append(bytes(self._pending[:size]))
            del self._pending[:size]
        return packets

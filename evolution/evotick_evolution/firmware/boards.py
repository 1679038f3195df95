"""The Arduino boards whose pins and memory are known."""

from collections.abc import Collection
from typing import NamedTuple


class Board(NamedTuple):
    digital_pins: int
    analog_pins: int
    """`A0` and on. They are numbered after the others, and are digital pins too but for `analog_only`."""
    pwm: Collection[int]
    interrupts: Collection[int]
    streams: dict[str, Collection[int]]
    """The pins of each serial port."""
    flash_bytes: int
    ram_bytes: int
    analog_only: Collection[int] = ()


_UNO = Board(14, 6, (3, 5, 6, 9, 10, 11), (2, 3), {"Serial": (0, 1)}, 32_256, 2048)
_MEGA_STREAMS: dict[str, Collection[int]] = {
    "Serial": (0, 1),
    "Serial1": (18, 19),
    "Serial2": (16, 17),
    "Serial3": (14, 15),
}
BOARDS = {
    "uno": _UNO,
    "nano": _UNO._replace(analog_pins=8, flash_bytes=30_720, analog_only=(20, 21)),
    "mega": Board(54, 16, (*range(2, 14), 44, 45, 46), (2, 3, 18, 19, 20, 21), _MEGA_STREAMS, 253_952, 8192),
}

"""A transistor array as its users see it, whether modelled or on a socket."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

CONFIG_BITS = 6144
PIN_COUNT = 64
SUPPLY_V = 5.0

Level = Any
"""A number, or an array of them."""


class Chip(Protocol):
    """The three calls of the chip's interface. Emulators serve one of these."""

    def program(self, config: bytes) -> None:
        """Load 768 bytes, discharge every node and release every input pin."""

    def set(self, pins: Sequence[int], volts: Sequence[float]) -> None:
        """Drive these pins from now on. Chip time does not pass."""

    def get(self, pins: Sequence[int]) -> list[float]:
        """Read these pins. The first read after `program` or `set` advances one chip step."""


@dataclass(frozen=True)
class Wiring:
    """Which pin carries each sense and each command, in the body's channel order."""

    senses: tuple[str, ...]
    input_pins: tuple[int, ...]
    commands: tuple[str, ...]
    output_pins: tuple[int, ...]


def sense_to_volts(sense: Level) -> Level:
    """Map a sense in [0, 1], or an array of them, onto the supply range. A pin can be driven no further."""
    return np.minimum(np.maximum(sense, 0.0), 1.0) * SUPPLY_V


def volts_to_command(volts: Level) -> Level:
    """0 V is full speed ahead (+1) and the supply is full speed back (-1)."""
    return 1.0 - volts * (2.0 / SUPPLY_V)


def command_to_volts(command: Level) -> Level:
    return (1.0 - command) * (SUPPLY_V / 2.0)

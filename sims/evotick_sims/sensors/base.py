"""What a fleet needs from a kind of sensor."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from evotick_runtime.arrays import Flags, Floats


class Scene(NamedTuple):
    """The first arguments of every sensor's kernel."""

    world_fields: Any
    """A plain tuple: numba takes those several times faster than named ones."""
    state: Floats
    active: Flags


class Sense(Protocol):
    channels: Sequence[str]
    delay_s: float

    def read(self, readings: Floats) -> None:
        """Write a row for each channel. Called once a step. Inactive robots' columns may hold anything."""

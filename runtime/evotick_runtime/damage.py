"""Wrong wiring and broken sensors, made in the same way on a simulated batch and on a real robot's link."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from evotick_runtime.wheeled import IR_NAMES, WHEEL_SPEED_NAMES

Sides = Annotated[tuple[Literal["left", "right"], ...], Meta(max_length=2)]
SenseNames = Annotated[tuple[str, ...], Meta(max_length=256)]
Swaps = Annotated[tuple[Annotated[tuple[str, ...], Meta(min_length=2, max_length=256)], ...], Meta(max_length=256)]
Levels = Annotated[dict[str, Annotated[float, Meta(ge=-1, le=1)]], Meta(max_length=256)]
Crosstalk = Annotated[float, Meta(ge=0, le=1)]


class Damage(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Its methods take numbers, or arrays with a number for each robot."""

    swapped_motors: bool = False
    """Each wheel obeys the other's command."""
    reversed_motors: Sides = ()
    """The wheels that turn the wrong way."""
    swapped_sensors: Swaps = ()
    """Groups of channels. Each reads what the next in its group should, and the last what the first should."""
    inverted_sensors: SenseNames = ()
    """Channels that read 1 less their value. A wheel's speed changes sign."""
    stuck_sensors: Levels = {}
    """Channels that always read one value."""
    ir_crosstalk: Crosstalk = 0.0
    """The share of each common proximity channel that comes from its two neighbours."""

    @property
    def harms_motors(self) -> bool:
        return self.swapped_motors or bool(self.reversed_motors)

    def harmed_senses(self) -> list[str]:
        swapped = (name for group in self.swapped_sensors for name in group)
        mixed = IR_NAMES if self.ir_crosstalk else ()
        return list(dict.fromkeys([*swapped, *self.inverted_sensors, *self.stuck_sensors, *mixed]))

    def check_senses(self, offered: Collection[str]) -> None:
        """Raise ValueError unless it can be done to a body with these senses."""
        if unknown := [name for name in self.harmed_senses() if name not in offered]:
            raise ValueError(f"{unknown[0]!r} is not a sense; there are {', '.join(list(offered)[:30])}")
        swapped = [name for group in self.swapped_sensors for name in group]
        if twice := [name for name in swapped if swapped.count(name) > 1]:
            raise ValueError(f"swapped_sensors names {twice[0]!r} twice; put all that move together in one group")
        if low := [name for name, level in self.stuck_sensors.items() if level < 0 and name not in WHEEL_SPEED_NAMES]:
            raise ValueError(f"{low[0]} can be stuck only at a level from 0 to 1")

    def wheel_commands(self, left: Any, right: Any) -> tuple[Any, Any]:
        """What each wheel does when the motors are given these."""
        left, right = (right, left) if self.swapped_motors else (left, right)
        return -left if "left" in self.reversed_motors else left, -right if "right" in self.reversed_motors else right

    def readings(self, values: Mapping[str, Any], pools: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """The channels that it changes. `pools` has the sensors of which each common channel is the highest."""
        own = self._miswired(values)
        pooled = {
            common: reduce(np.maximum, (own.get(name, values[name]) for name in names))
            for common, names in pools.items()
            if any(name in own for name in names)
        }
        changed = pooled | self._miswired({**values, **pooled}) if pooled else own
        if self.ir_crosstalk:
            ring, share = [changed.get(name, values[name]) for name in IR_NAMES], self.ir_crosstalk
            for place, name in enumerate(IR_NAMES):
                changed[name] = (1 - share) * ring[place] + share / 2 * (ring[place - 1] + ring[place + 1 - len(ring)])
        for common, names in pools.items():  # A driver pools the sensors afresh, and must get the same.
            if common in self.harmed_senses():
                changed |= dict.fromkeys(names, changed[common])
        return changed

    def _miswired(self, values: Mapping[str, Any]) -> dict[str, Any]:
        changed = {
            name: values[source]
            for group in self.swapped_sensors
            for name, source in zip(group, (*group[1:], group[0]), strict=True)
        }
        inverted = {
            name: (name not in WHEEL_SPEED_NAMES) - changed.get(name, values[name]) for name in self.inverted_sensors
        }
        return changed | inverted | self.stuck_sensors

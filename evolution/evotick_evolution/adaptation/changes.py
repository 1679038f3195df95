"""What can change during a run, and schedules of such changes."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from evotick_evolution.config import checked, override_pairs, read_toml
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.errors import InputError
from evotick_sims.arena import Point, Zone
from evotick_sims.sensors.base import Delay

WALL_REFLECTANCES = {"white": 1.0, "grey": 0.5, "black": 0.15}
"""Assumed. Paint changes what the infrared sensors read, and not what a camera sees."""

Weakness = Annotated[float, Meta(ge=0, le=1)]


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    at_s: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    wall_colour: Literal["white", "grey", "black"] | None = None
    lamp_cm: Point | None = None
    switch_cm: Point | None = None
    """Moving the switch puts the lamp out."""
    dead_sensors: tuple[str, ...] | None = None
    delay_s: Delay | None = None
    wheel_gains: tuple[Weakness, Weakness] | None = None
    learning: Literal["on", "frozen", "reset"] | None = None

    @property
    def is_of_the_world(self) -> bool:
        return any(each is not None for each in (self.wall_colour, self.lamp_cm, self.switch_cm))

    def applied_to(self, experiment: Experiment) -> Experiment:
        """Raises ValueError for an impossible position."""
        arena = experiment.arena
        assert arena
        if self.wall_colour:
            reflectance = WALL_REFLECTANCES[self.wall_colour]
            walls = tuple(structs.replace(wall, reflectance=reflectance) for wall in arena.walls)
            arena = structs.replace(arena, reflectance=reflectance, walls=walls)
        for name, place in (("lamp", self.lamp_cm), ("switch", self.switch_cm)):
            if place is not None:
                if name not in arena.zones():
                    raise ValueError(f"this arena has no {name} to move")
                arena = structs.replace(arena, **{name: Zone(place, arena.zones()[name].radius_cm)})
                arena.__post_init__()
                if arena.is_buried(arena.zones()[name]):
                    raise ValueError(f"the {name} at ({place[0]:g}, {place[1]:g}) is inside an obstacle")
        return structs.replace(experiment, arena=arena)


class _Schedule(Struct, forbid_unknown_fields=True):
    change: Annotated[list[Change], Meta(min_length=1, max_length=10_000)]
    version: Literal[1] = 1


def read_schedule(source: str | Path | Sequence[Mapping[str, Any]]) -> list[Change]:
    if isinstance(source, str | Path):
        return checked(read_toml(Path(source)), _Schedule, source).change
    return checked(dict(override_pairs({"change": source})), _Schedule, "schedule").change


def parse_change(text: str) -> Change:
    try:
        return checked(tomllib.loads(text), Change, "change")
    except (tomllib.TOMLDecodeError, RecursionError):
        raise InputError('write a change as in a schedule, such as wall_colour = "grey"') from None

"""What can change in the course of a life."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from evotick_evolution.envs.quantities import converted, quantities, unknown_quantity, with_value
from evotick_runtime.damage import Crosstalk, Damage, Levels, SenseNames, Sides, Swaps
from evotick_sims.arena import Arena, Point, Zone
from evotick_sims.robot import Robot
from evotick_sims.sensors.base import Delay

MAX_CHANGES = 10_000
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
    swapped_motors: bool | None = None
    reversed_motors: Sides | None = None
    swapped_sensors: Swaps | None = None
    inverted_sensors: SenseNames | None = None
    stuck_sensors: Levels | None = None
    ir_crosstalk: Crosstalk | None = None
    """All from `dead_sensors` to here are on top of the robot's own."""
    learning: Literal["on", "frozen", "reset"] | None = None
    robot: dict[str, Any] | None = None
    """New values for any of a simulated robot's physical quantities."""

    @property
    def is_of_the_world(self) -> bool:
        """Whether it has a part that only a simulator can make."""
        return any(each is not None for each in (self.wall_colour, self.lamp_cm, self.switch_cm, self.robot))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in structs.asdict(self).items() if value is not None and name != "at_s"}

    def damage_after(self, before: Damage) -> Damage:
        return structs.replace(before, **{k: v for k, v in self.given().items() if k in Damage.__struct_fields__})

    def check(self, arena: Arena, robot: Robot) -> None:
        """Raise ValueError unless it can be made."""
        if not self.given():
            raise ValueError("it changes nothing")
        known = [key for key in quantities(robot, "robot") if key != "robot.radius_cm" and key.count(".") == 1]
        for name in self.robot or ():
            if f"robot.{name}" not in known:
                raise (
                    ValueError("a robot cannot grow")
                    if name == "radius_cm"
                    else unknown_quantity(f"robot.{name}", known)
                )
        if self.rebuilt(robot).channels() != robot.channels():
            raise ValueError("it would change which senses the robot has")
        moved = self.arena_after(arena)
        for name, place in (("lamp", self.lamp_cm), ("switch", self.switch_cm)):
            if place is not None and moved.is_buried(moved.zones()[name]):
                raise ValueError(f"the {name} at ({place[0]:g}, {place[1]:g}) is inside an obstacle")

    def arena_after(self, arena: Arena) -> Arena:
        arena = arena.painted(WALL_REFLECTANCES[self.wall_colour]) if self.wall_colour else arena
        for name, place in (("lamp", self.lamp_cm), ("switch", self.switch_cm)):
            if place is not None:
                if name not in arena.zones():
                    raise ValueError(f"this arena has no {name} to move")
                arena = structs.replace(arena, **{name: Zone(place, arena.zones()[name].radius_cm)})
        return arena

    def rebuilt(self, robot: Robot) -> Robot:
        """With the values under `robot`."""
        for name, value in (self.robot or {}).items():
            robot = with_value(robot, f"robot.{name}", partial(_checked, value))
        return robot

    def robot_after(self, robot: Robot) -> Robot:
        """With those, and with the dead sensors and the wheel gains too."""
        robot = self.rebuilt(robot)
        dead = tuple(dict.fromkeys([*robot.dead_sensors, *(self.dead_sensors or ())]))
        gains = tuple(own * factor for own, factor in zip(robot.wheel_gains, self.wheel_gains or (1, 1), strict=True))
        return structs.replace(robot, dead_sensors=dead, wheel_gains=gains)


def accumulated(changes: Sequence[Change]) -> Iterator[Change]:
    """In the order of their times, each with whatever is still in force from those before it."""
    total = Change()
    for change in sorted(changes, key=lambda each: each.at_s):
        robot = (total.robot or {}) | (change.robot or {})
        yield (total := structs.replace(total, at_s=change.at_s, **change.given() | {"robot": robot}))


def _checked(value: Any, name: str, _usual: Any, kind: Any) -> Any:
    try:
        return converted(value, kind)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None

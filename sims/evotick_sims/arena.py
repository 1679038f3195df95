"""An arena as users write it: centimetres, x to the right, y up, origin at the bottom left."""

from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct, structs

from evotick_runtime.arrays import Floats

MAX_SIDE_CM = 10_000
MAX_OBSTACLES = 20_000
TALL_CM = 1e6
BOUNDS = 4
"""The first capsules are the arena's own walls."""

Coordinate = Annotated[float, Meta(ge=-MAX_SIDE_CM, le=2 * MAX_SIDE_CM)]
Length = Annotated[float, Meta(gt=0, le=MAX_SIDE_CM)]
Reflectance = Annotated[float, Meta(ge=0, le=10)]
Point = tuple[Coordinate, Coordinate]
Shade = Annotated[int, Meta(ge=0, le=255)]
Colour = tuple[Shade, Shade, Shade]

WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (235, 55, 50)
_SHEET_CM = (21.0, 29.0)


class Wall(Struct, frozen=True, forbid_unknown_fields=True):
    """Straight bars with rounded ends, from each point to the next."""

    points_cm: Annotated[tuple[Point, ...], Meta(min_length=2)]
    thickness_cm: Annotated[float, Meta(ge=0, le=MAX_SIDE_CM)] = 0.0
    reflectance: Reflectance = 1.0
    colour: Colour = WHITE


class Cylinder(Struct, frozen=True, forbid_unknown_fields=True):
    centre_cm: Point
    radius_cm: Length
    reflectance: Reflectance = 1.0
    colour: Colour = WHITE


class Poster(Struct, frozen=True, forbid_unknown_fields=True):
    """A sheet that only cameras see, standing against the bounding wall that is nearest to `at_cm`."""

    at_cm: Point
    width_cm: Length
    colour: Colour
    height_cm: Annotated[float, Meta(gt=0, le=TALL_CM)] = _SHEET_CM[1]


class Zone(Struct, frozen=True, forbid_unknown_fields=True):
    """A disc on the floor, which robots cannot see."""

    centre_cm: Point
    radius_cm: Length = 10.0


class Capsule(NamedTuple):
    """All points within a radius of a segment: the one shape that walls, cylinders and posters all are."""

    x0_cm: float
    y0_cm: float
    x1_cm: float
    y1_cm: float
    radius_cm: float
    reflectance: float
    red: float
    green: float
    blue: float
    height_cm: float = TALL_CM


class Arena(Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    width_cm: Length
    height_cm: Length
    reflectance: Reflectance = 1.0
    """Of the four bounding walls, and of the outlines."""
    colour: Colour = WHITE
    start_cm: Point | None = None
    """Without one, each trial starts at a random free place."""
    start_heading_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """Anticlockwise from the x axis. Without one, each trial draws its own."""
    walls: tuple[Wall, ...] = ()
    outlines_cm: tuple[Annotated[tuple[Point, ...], Meta(min_length=3)], ...] = ()
    """Closed walls that bound the floor, which is what lies inside an odd number of them. A map gives these."""
    cylinders: tuple[Cylinder, ...] = ()
    cylinder_shift_cm: Annotated[float, Meta(ge=0, le=100)] = 0.0
    """Each trial moves each cylinder by up to this, along each axis."""
    cylinder_tint: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """Each trial changes each cylinder's red, green and blue by up to this share."""
    obstacle_offset_cm: Point = (0.0, 0.0)
    """Moves all the walls and cylinders together."""
    obstacles_mirrored: bool = False
    """Then swaps their left and right."""
    posters: tuple[Poster, ...] = ()
    target: Zone | None = None
    """Marked on the nearest wall by a red sheet beside a black one."""
    lamp: Zone | None = None
    switch: Zone | None = None
    """Lights the lamp. Marked on the nearest wall by a black stripe as wide as its radius."""
    lamp_s: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    """How long the lamp stays lit, after which the robot must come onto the switch again; 0 for ever."""

    def __post_init__(self) -> None:
        count = len(self.cylinders) + len(self.posters) + sum(len(wall.points_cm) - 1 for wall in self.walls)
        count += sum(map(len, self.outlines_cm))
        if count > MAX_OBSTACLES:
            raise ValueError(f"{count} walls, cylinders and posters is more than the limit of {MAX_OBSTACLES}")
        for name, zone in self.zones().items():
            if not self.contains(zone.centre_cm):
                x_cm, y_cm = zone.centre_cm
                raise ValueError(
                    f"the {name} at ({x_cm:g}, {y_cm:g}) is outside the arena, "
                    f"which is {self.width_cm:g} x {self.height_cm:g} cm"
                )

    def contains(self, point: Point) -> bool:
        return 0 <= point[0] <= self.width_cm and 0 <= point[1] <= self.height_cm

    def is_floor(self, point: Point) -> bool:
        """Whether a point is within the arena, and not behind its outlines."""
        if not self.outlines_cm:
            return self.contains(point)
        x0, y0, x1, y1 = _edges(self).T
        crosses = (y0 > point[1]) != (y1 > point[1])
        is_to_the_left = ((x1 - x0) * (point[1] - y0) > (point[0] - x0) * (y1 - y0)) == (y1 > y0)
        return self.contains(point) and bool(np.count_nonzero(crosses & is_to_the_left) % 2)

    def gaps_cm(self, places: Any) -> Any:
        """From places, given as `x + y * 1j`, to the nearest solid surface; negative inside a wall or a cylinder."""
        gaps_cm = np.full(np.shape(places), np.inf)
        for capsule in self.capsules():
            start, along = complex(*capsule[:2]), complex(*capsule[2:4]) - complex(*capsule[:2])
            share = np.clip(((places - start) / along).real, 0, 1) if along else 0
            gaps_cm = np.minimum(gaps_cm, np.abs(places - start - share * along) - capsule.radius_cm)
        return gaps_cm

    def is_buried(self, zone: Zone) -> bool:
        gap_cm = self.gaps_cm(complex(*zone.centre_cm))
        return bool(gap_cm < -1e-9 or (gap_cm > 1e-9 and not self.is_floor(zone.centre_cm)))

    def emptied(self) -> "Arena":
        """With no walls or cylinders inside it."""
        return structs.replace(self, walls=(), cylinders=(), obstacle_offset_cm=(0.0, 0.0), obstacles_mirrored=False)

    def painted(self, reflectance: float) -> "Arena":
        """With this reflectance on every wall."""
        walls = tuple(structs.replace(wall, reflectance=reflectance) for wall in self.walls)
        return structs.replace(self, reflectance=reflectance, walls=walls)

    def zones(self) -> dict[str, Zone]:
        named = {"target": self.target, "lamp": self.lamp, "switch": self.switch}
        return {name: zone for name, zone in named.items() if zone is not None}

    def capsules(self) -> list[Capsule]:
        """Everything solid. The cylinders come last."""
        return self._bars() + [
            Capsule(*2 * self._placed(each.centre_cm), each.radius_cm, each.reflectance, *each.colour)
            for each in self.cylinders
        ]

    def sheets(self) -> list[Capsule]:
        """Everything that is only seen. A later sheet covers an earlier one."""
        sheets = [self._sheet(poster) for poster in self.posters]
        if self.target is not None:
            for colour, widths in ((RED, -0.5), (BLACK, 0.5)):
                sheets.append(self._sheet(Poster(self.target.centre_cm, _SHEET_CM[0], colour), widths))
        if self.switch is not None:
            sheets.append(self._sheet(Poster(self.switch.centre_cm, self.switch.radius_cm, BLACK, TALL_CM)))
        return sheets

    def drawing(self) -> dict[str, Any]:
        """Plain data for reports and viewers."""
        return {
            "width_cm": self.width_cm,
            "height_cm": self.height_cm,
            "walls": [[*bar[:4], 2 * bar.radius_cm] for bar in self._bars()],
            "cylinders": [[*self._placed(each.centre_cm), each.radius_cm] for each in self.cylinders],
            "patches": {name: [*each.centre_cm, each.radius_cm] for name, each in self.zones().items()},
        }

    def _bars(self) -> list[Capsule]:
        right, top = self.width_cm, self.height_cm
        corners = ((0, 0), (right, 0), (right, top), (0, top), (0, 0))
        bounds = Wall(corners, 0, self.reflectance, self.colour)
        walls = [(bounds, list[Point](corners)), *((bounds, [*each, each[0]]) for each in self.outlines_cm)]
        walls += [(wall, [*map(self._placed, wall.points_cm)]) for wall in self.walls]
        return [
            Capsule(*start, *end, wall.thickness_cm / 2, wall.reflectance, *wall.colour)
            for wall, points in walls
            for start, end in pairwise(points)
        ]

    def _placed(self, point: Point) -> Point:
        x_cm, y_cm = point[0] + self.obstacle_offset_cm[0], point[1] + self.obstacle_offset_cm[1]
        return self.width_cm - x_cm if self.obstacles_mirrored else x_cm, y_cm

    def _sheet(self, poster: Poster, widths_to_the_right: float = 0.0) -> Capsule:
        (x, y), right, top = poster.at_cm, self.width_cm, self.height_cm
        feet = [(complex(x, top), 1), (complex(right, y), -1j), (complex(x, 0), -1), (complex(0, y), 1j)]
        foot, rightwards = min(feet, key=lambda each: abs(each[0] - complex(x, y)))
        start, end = (foot + rightwards * poster.width_cm * (widths_to_the_right + s) for s in (-0.5, 0.5))
        return Capsule(start.real, start.imag, end.real, end.imag, 0, 0, *poster.colour, poster.height_cm)


@lru_cache(maxsize=4)
def _edges(arena: Arena) -> Floats:
    return np.array([(*start, *end) for each in arena.outlines_cm for start, end in pairwise((*each, each[0]))])

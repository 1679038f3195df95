"""An arena as users write it: centimetres, x to the right, y up, origin at the bottom left."""

from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

MAX_SIDE_CM = 10_000
MAX_OBSTACLES = 20_000

Coordinate = Annotated[float, Meta(ge=-MAX_SIDE_CM, le=2 * MAX_SIDE_CM)]
Length = Annotated[float, Meta(gt=0, le=MAX_SIDE_CM)]
Reflectance = Annotated[float, Meta(ge=0, le=10)]
Point = tuple[Coordinate, Coordinate]


class Wall(Struct, frozen=True, forbid_unknown_fields=True):
    """Straight bars with rounded ends, from each point to the next."""

    points_cm: Annotated[tuple[Point, ...], Meta(min_length=2)]
    thickness_cm: Annotated[float, Meta(ge=0, le=MAX_SIDE_CM)] = 0.0
    reflectance: Reflectance = 1.0


class Cylinder(Struct, frozen=True, forbid_unknown_fields=True):
    centre_cm: Point
    radius_cm: Length
    reflectance: Reflectance = 1.0


class Capsule(NamedTuple):
    """All points within a radius of a segment: the one shape that walls and cylinders both are."""

    x0_cm: float
    y0_cm: float
    x1_cm: float
    y1_cm: float
    radius_cm: float
    reflectance: float


class Arena(Struct, frozen=True, forbid_unknown_fields=True):
    width_cm: Length
    height_cm: Length
    reflectance: Reflectance = 1.0
    """Of the four bounding walls."""
    start_cm: Point | None = None
    """Without one, each trial starts at a random free place."""
    start_heading_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """Anticlockwise from the x axis. Without one, each trial draws its own."""
    walls: tuple[Wall, ...] = ()
    cylinders: tuple[Cylinder, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.cylinders) + sum(len(wall.points_cm) - 1 for wall in self.walls)
        if count > MAX_OBSTACLES:
            raise ValueError(f"{count} walls and cylinders is more than the limit of {MAX_OBSTACLES}")

    def capsules(self) -> list[Capsule]:
        return self._bars() + [
            Capsule(*each.centre_cm, *each.centre_cm, each.radius_cm, each.reflectance)
            for each in self.cylinders
        ]

    def drawing(self) -> dict[str, Any]:
        """Plain data for reports and viewers."""
        return {
            "width_cm": self.width_cm,
            "height_cm": self.height_cm,
            "walls": [[*bar[:4], 2 * bar.radius_cm] for bar in self._bars()],
            "cylinders": [[*each.centre_cm, each.radius_cm] for each in self.cylinders],
        }

    def _bars(self) -> list[Capsule]:
        right, top = self.width_cm, self.height_cm
        bounds = Wall(((0, 0), (right, 0), (right, top), (0, top), (0, 0)), reflectance=self.reflectance)
        return [
            Capsule(*start, *end, wall.thickness_cm / 2, wall.reflectance)
            for wall in (bounds, *self.walls)
            for start, end in pairwise(wall.points_cm)
        ]

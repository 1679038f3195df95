"""A scanning range-finder that sees all round."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta

from evotick_runtime.errors import InputError
from evotick_runtime.perception.lidar import BEAM_PREFIX, Pooling
from evotick_sims.scene import Scene
from evotick_sims.sensors.base import Place, Reader, Sensor

if TYPE_CHECKING:
    from evotick_sims.robot import Robot

MAX_BEAMS = 1440


class Lidar(Sensor, frozen=True, tag="lidar"):
    """The defaults are a TurtleBot 3's."""

    beams: Annotated[int, Meta(ge=8, le=MAX_BEAMS)] = 360
    sectors: Annotated[int, Meta(ge=1, le=360)] = 12
    min_range_cm: Annotated[float, Meta(ge=0, le=1000)] = 12.0
    """Anything nearer gives no echo."""
    range_cm: Annotated[float, Meta(gt=0, le=10_000)] = 350.0
    place_cm: Place = (-3.2, 0.0)
    """Ahead of the middle of the axle, and to the left of it."""
    heading_deg: Annotated[float, Meta(ge=-360, le=360)] = 0.0
    """Where its first beam points, anticlockwise from ahead."""
    noise_cm: Annotated[float, Meta(ge=0, le=100)] = 0.5
    """The standard deviation of each beam's range."""

    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def __post_init__(self) -> None:
        if self.sectors > self.beams or self.min_range_cm >= self.range_cm:
            raise ValueError("a lidar needs as many beams as sectors, and a range_cm beyond its min_range_cm")

    @property
    def channels(self) -> Sequence[str]:
        return Pooling(self.sectors, self.range_cm).channels

    def pooling_on(self, robot: "Robot") -> Pooling:
        """On a robot with no proximity sensors it stands in for them. A gap is then a range less the robot's radius."""
        curve = () if robot.ir_angles_deg else tuple((robot.radius_cm + cm, level) for cm, level in robot.ir_curve)
        return Pooling(self.sectors, self.range_cm, self.heading_deg, curve)

    def fitted_to(self, robot: "Robot", wanted: Collection[str]) -> Sensor:
        if math.hypot(*self.place_cm) > robot.radius_cm:
            raise InputError("the lidar's place_cm must be within the robot's radius")
        pooling, gives_beams = self.pooling_on(robot), f"{BEAM_PREFIX}0" in wanted
        if pooling.curve and not gives_beams and not {*self.channels} & {*wanted}:
            pooling = pooling._replace(sectors=0)  # Then only what is near need be cast.
        return FittedLidar(self, pooling, gives_beams, delay_s=self.delay_s)


class FittedLidar(Sensor, frozen=True):
    lidar: Lidar
    pooling: Pooling
    gives_beams: bool

    is_abstract: ClassVar[bool] = True

    @property
    def limits(self) -> tuple[float, float]:  # type: ignore[override]
        return 0.0, math.inf if self.gives_beams else 1.0

    @property
    def channels(self) -> Sequence[str]:
        beams = (f"{BEAM_PREFIX}{number}" for number in range(self.lidar.beams * self.gives_beams))
        return (*self.pooling.channels, *beams)

    def build(self, scene: Scene) -> Reader:
        from evotick_sims.sensors.lidar_scan import Scanner  # Late, as a live run must not wait for numba.

        return Scanner(scene, self.lidar, self.pooling)

"""A two-wheeled robot and the faults of its link. The defaults are a K-Junior's."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from msgspec import Meta, structs

from evotick_runtime.damage import Damage
from evotick_runtime.plugins import plugins
from evotick_runtime.wheeled import IR_NAMES, LIGHT_NAMES, PIXEL_NAMES, WHEEL_SPEED_NAMES, direction_of
from evotick_sims.sensors.base import AnySensor, Delay, Place
from evotick_sims.sensors.ir_table import IrTable
from evotick_sims.sensors.lidar import Lidar

Centimetres = Annotated[float, Meta(gt=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Steps = Annotated[int, Meta(ge=0, le=1_000_000)]
Angle = Annotated[float, Meta(ge=-360, le=360)]
Gain = Annotated[float, Meta(ge=0, le=10)]
CurvePoint = tuple[Annotated[float, Meta(ge=0, le=1000)], Share]
SensorName = Annotated[str, Meta(pattern=r"^ir_[a-z0-9_]{1,40}\Z")]


def presets() -> dict[str, Path]:
    """The TOML file of each robot that a setting can name."""
    built_in = {file.stem: file for file in sorted(Path(__file__).with_name("robots").glob("*.toml"))}
    return built_in | plugins("robots")


class Robot(Damage, frozen=True):
    model: str = "kjunior"
    """Whose protocol the emulator speaks. Naming one also loads its geometry."""
    radius_cm: Centimetres = 6.5
    outline_cm: Annotated[tuple[Place, ...], Meta(max_length=64)] = ()
    """The corners of a convex body within that radius, anticlockwise. Without them it is a disc."""
    wheel_base_cm: Centimetres = 10.0
    top_speed_cm_s: Centimetres = 8.0
    drive_steps: Steps = 20
    """The whole number that means full drive; 0 for a continuous drive."""
    deadband: Steps = 0
    """Drive values from minus this to this do not turn a wheel."""
    wheel_gains: tuple[Gain, Gain] = (1.0, 1.0)
    motor_noise: Share = 0.02
    """The standard deviation of each wheel's speed, as a share of it."""
    motor_lag_s: Annotated[float, Meta(ge=0, le=60)] = 0.0
    """The time in which a wheel gets 63% of the way to a new speed."""
    wheel_slip: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    """The mean share of a wheel's turning that does not move the robot. On each step it is from none to twice this."""
    wall_sliding: Share = 0.0
    """The share of its motion along an obstacle that a robot keeps when it is pressed against one."""
    ir_angles_deg: Annotated[tuple[Angle, ...], Meta(max_length=64)] = (90, 45, 0, -45, -90, 180)
    """With none, a sensor such as a lidar must stand in for them."""
    ir_places_cm: Annotated[tuple[Place, ...], Meta(max_length=64)] = ()
    """Where each sensor is. Without these they are on the rim, and face outwards."""
    ir_names: tuple[SensorName, ...] = ()
    """A channel for each sensor, beside the six common ones."""
    ir_rays: Annotated[int, Meta(ge=1, le=64)] = 5
    ir_ray_spacing_rad: Share = 0.218
    ir_curve: Annotated[tuple[CurvePoint, ...], Meta(min_length=2, max_length=64)] = ((4.0, 1.0), (15.0, 0.0))
    """A ray's reading against the gap in centimetres, as straight lines between these points."""
    ir_wall_table: IrTable | None = None
    """Real readings, which replace the rays."""
    ir_cylinder_table: IrTable | None = None
    ir_gain: Gain = 1.0
    """Scales every infrared reading, as paler surfaces or brighter emitters would."""
    ir_noise: Share = 0.01
    ir_steps: Steps = 1023
    """The whole number that means a full reading; 0 for continuous readings."""
    light_noise: Share = 0.01
    encoders: bool = False
    """Whether it senses its wheels' speeds."""
    line_camera_deg: Annotated[float, Meta(ge=0, le=360)] = 0.0
    """The field of view of a camera with one row of pixels; 0 for none."""
    sensors: Annotated[tuple[AnySensor, ...], Meta(max_length=100)] = ()
    """Any that it has besides those above."""

    dead_sensors: tuple[str, ...] = ()
    """Channels that read 0."""
    delay_s: Delay = 0.0
    """How late the sensors report. A panoramic camera has its own delay."""
    jitter_s: Delay = 0.0
    """Each reading is later by up to this much more."""
    packet_loss: Share = 0.0
    """The chance that a step's readings are lost, and that its command is. The last ones then stay in force."""

    def __post_init__(self) -> None:
        count = len(self.ir_angles_deg)
        if any(near[0] >= far[0] for near, far in pairwise(self.ir_curve)) or self.ir_curve[-1][1]:
            raise ValueError("ir_curve must list [gap_cm, reading] by rising gap, and end with a reading of 0")
        if self.deadband and self.deadband >= self.drive_steps:
            raise ValueError(f"deadband must be less than drive_steps, {self.drive_steps}")
        if self.ir_names and not len(self.ir_names) == len({*self.ir_names} - {*IR_NAMES}) == count:
            raise ValueError(f"ir_names must be empty, or hold a new name for each of the {count} sensors")
        if not count and not self.lidar:
            raise ValueError("ir_angles_deg may be empty only if a lidar stands in for those sensors")
        if self.ir_places_cm and (len(self.ir_places_cm) != count or self.ir_wall_table):
            raise ValueError(f"ir_places_cm must be empty, or hold {count} places for sensors that have no table")
        if self.outline_cm:
            _check_outline(self.outline_cm, self.radius_cm)
        if self.ir_cylinder_table and not self.ir_wall_table:
            raise ValueError("ir_cylinder_table needs an ir_wall_table beside it")
        for table in filter(None, (self.ir_wall_table, self.ir_cylinder_table)):
            if table.sensors != count:
                raise ValueError(f"the IR table has {table.sensors} sensors, and ir_angles_deg has {count}")
        if unknown := [name for name in self.dead_sensors if name not in self.channels()]:
            raise ValueError(f"dead_sensors names {unknown[0]!r}; try one of {', '.join(IR_NAMES)}")
        if self.harmed_senses():
            self.check_senses(self.channels())

    @property
    def front_cm(self) -> float:
        """How far its body reaches ahead of the axle."""
        return max((ahead_cm for ahead_cm, _ in self.outline_cm), default=self.radius_cm)

    @property
    def ir_range_cm(self) -> float:
        tables = list(filter(None, (self.ir_wall_table, self.ir_cylinder_table)))
        return max(table.range_cm for table in tables) if tables else self.ir_curve[-1][0]

    @property
    def ir_fan_rad(self) -> list[float]:
        """The directions of a sensor's rays, from the way that it faces."""
        return [(ray - (self.ir_rays - 1) / 2) * self.ir_ray_spacing_rad for ray in range(self.ir_rays)]

    @property
    def deadband_share(self) -> float:
        """The share of full drive below which a wheel stands still."""
        return (self.deadband + 0.5) / self.drive_steps if self.deadband else 0.0

    @property
    def motor_map(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """A row for each wheel, which holds its speed for each unit of the left command and of the right."""
        (a, c), (b, d), (left, right) = self.wheel_commands(1, 0), self.wheel_commands(0, 1), self.wheel_gains
        return (a * left, b * left), (c * right, d * right)

    @property
    def lidar(self) -> Lidar | None:
        return next((each for each in self.sensors if isinstance(each, Lidar)), None)

    @property
    def stand_in(self) -> Lidar | None:
        """The lidar, if it gives the six common channels."""
        return None if self.ir_angles_deg else self.lidar

    def sound(self) -> "Robot":
        """With no damage, and with only its proximity sensors, which are prompt and free of noise."""
        link = {"delay_s": 0.0, "jitter_s": 0.0, "packet_loss": 0.0}
        lidars = (structs.replace(self.stand_in, noise_cm=0.0, delay_s=None),) if self.stand_in else ()
        sensing = {"dead_sensors": (), "ir_gain": 1.0, "ir_noise": 0.0, "sensors": lidars}
        return structs.replace(self, **structs.asdict(Damage()), **link, **sensing)

    def blind_channels(self) -> tuple[str, ...]:
        """The dead sensors, and the directions in which there is no sensor."""
        blind = set(range(len(IR_NAMES))) - set(map(direction_of, self.ir_angles_deg))
        kinds = (IR_NAMES, LIGHT_NAMES) if self.ir_angles_deg else (LIGHT_NAMES,)
        return (*self.dead_sensors, *(names[place] for names in kinds for place in sorted(blind)))

    def pools(self, dead: Collection[str] = ()) -> dict[str, tuple[str, ...]]:
        """For each common channel, the living sensors that feed it, if those have names."""
        pairs = list(zip(self.ir_names, self.ir_angles_deg, strict=False))
        return {
            common: tuple(name for name, angle_deg in pairs if direction_of(angle_deg) == place and name not in dead)
            for place, common in enumerate(IR_NAMES)
        }

    def sources_without(self, dead: Collection[str]) -> dict[str, tuple[str, ...]]:
        """For each channel that these dead ones affect, the sensors that still feed it."""
        whole = self.pools()
        return {name: own for name, own in self.pools(dead).items() if own != whole[name]} | dict.fromkeys(dead, ())

    def channels(self) -> tuple[str, ...]:
        own = (name for sensor in self.sensors for name in sensor.channels)
        optional = (*(PIXEL_NAMES if self.line_camera_deg else ()), *(WHEEL_SPEED_NAMES if self.encoders else ()))
        return (*IR_NAMES, *self.ir_names, *LIGHT_NAMES, *optional, *own)


def _check_outline(corners: Sequence[Place], radius_cm: float) -> None:
    points = [complex(*corner) for corner in corners]
    edges = list(pairwise([*points, points[0]]))
    # Every corner, and the middle of the axle, is to the left of every edge.
    sides = [((point - start) * (end - start).conjugate()).imag for start, end in edges for point in (*points, 0)]
    if len({*points}) < max(len(points), 3) or min(sides) < -1e-9 or max(sides) <= 0:
        raise ValueError("outline_cm must list the corners of a convex shape round [0, 0], anticlockwise, once each")
    if (farthest_cm := max(map(abs, points))) > radius_cm:
        raise ValueError(f"radius_cm must reach round the whole outline, so it must be {farthest_cm:.3f} or more")


def steps_in(seconds: float, step_s: float) -> int:
    """The fewest steps that last this long. 0.6 / 0.2 is not quite 3 in floating point."""
    return math.ceil(seconds / step_s - 1e-9)

"""A batch of simulated robots that share an arena but never meet."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.damage import Damage
from evotick_runtime.wheeled import IR_NAMES, LIGHT_NAMES, PIXEL_NAMES, WHEEL_NAMES, WHEEL_SPEED_NAMES
from evotick_sims import motion
from evotick_sims.arena import Arena
from evotick_sims.delay import DelayLine
from evotick_sims.motors import MISHAPS, drive_table
from evotick_sims.robot import Robot
from evotick_sims.rules import Rule
from evotick_sims.scene import STEPS, X_CM, Scene
from evotick_sims.sensors.base import Reader, Sensor, Variables
from evotick_sims.sensors.encoders import Encoders
from evotick_sims.sensors.infrared import Infrared
from evotick_sims.spawn import start_pose
from evotick_sims.trials import Noise, Trial, Use
from evotick_sims.world import World, world_for


@dataclass(frozen=True)
class WorldSettings:
    """A simulation's world, which all its trials share unless `robots` and `arenas` say otherwise."""

    arena: Arena
    robot: Robot
    step_s: float
    contact_ends: bool = False
    wanted: Collection[str] = ()
    """The channels that will be read. Light, the line camera, wheel speeds and variables are senses only if wanted."""
    rules: Sequence[Rule] = ()
    evolved_sensors: Sequence[Sensor] = ()
    robots: Sequence[Robot] = ()
    """Each trial's own. Only its drive, its link and its infrared gain and noise are read."""
    arenas: Sequence[Arena] = ()
    """Each trial's own. Only its obstacles and its start are read."""
    added_delay_s: float = 0.0
    """On top of every sensor's own."""
    added_damage: Damage = field(default_factory=Damage)
    """On top of the robot's own."""


class Simulation(Scene):
    """All copies meet the same noise. `discs_cm` is where a rule's disc is before the robots are placed."""

    def __init__(
        self, settings: WorldSettings, trials: Sequence[Trial], copies: int = 1, discs_cm: Floats | None = None
    ) -> None:
        self.settings, self._rules = settings, settings.rules
        self.commands: Sequence[str] = (*WHEEL_NAMES, *(name for rule in self._rules for name in rule.commands))
        variables = [name for rule in self._rules for name in rule.variables]
        super().__init__(settings.arena, settings.step_s, trials, copies, [*variables, *self.commands[2:]])
        self._sensed_variables = tuple(name for name in variables if name in settings.wanted)
        self.sensors = self._sensors()
        self.senses: Sequence[str] = [name for sensor in self.sensors for name in sensor.channels]
        self.image_senses: Collection[str] = {
            name for sensor in self.sensors if sensor.is_image for name in sensor.channels
        }
        self._readings = np.zeros((len(self.senses), len(self.active)))
        self._attached: list[Callable[[Simulation], None]] = []
        self._build()
        if discs_cm is not None:
            self.move_disc(discs_cm)
        self.set_down(np.tile(self._starts(range(len(trials)), trials), copies))

    def sense(self) -> Floats:
        """A row for each of `senses`, which the next step overwrites. Until the delay has passed, the first."""
        return self._damaged_readings() if self._sense_damage else self._readings

    def drive(self, commands: Floats) -> int:
        """Advance one step. Return how many robots are still in their trial."""
        remaining = self.move(commands)
        self.read_sensors()
        return remaining

    def inspect(self) -> Floats:
        """A row for each of `variables`."""
        return self.state[X_CM:]

    @property
    def steps_taken(self) -> Floats:
        return np.asarray(self.state[STEPS])

    def move(self, commands: Floats) -> int:
        if self._reads_between_steps:
            self.last_state[:] = self.state
        wheels = commands
        for damage in self._motor_damage:
            wheels = np.array(damage.wheel_commands(*wheels[:2]))
        remaining = self._drive_wheels(wheels, next(self._wheel_noise), next(self._mishaps))
        if len(commands) > 2:
            self.state[2 - len(commands) :] = np.nan_to_num(np.clip(commands[2:], -1, 1))
        for rule in self._rules:
            rule.step(self)
        return int(np.count_nonzero(self.active)) if self._rules else remaining

    def read_sensors(self) -> None:
        for line in self._lines:
            line.advance()
        for row in self._dead_rows:
            self._readings[row] = 0.0

    def restart_sensors(self) -> None:
        """Forget what is on its way through the delay."""
        for line in self._lines:
            line.steps = 0
        self.read_sensors()

    def set_down(self, poses: Floats) -> None:
        """Start every trial again, at rest. The rows are x, y and heading."""
        self._start(np.ones_like(self.active), poses)
        self.restart_sensors()

    def restart(self, robots: Flags, trials: Sequence[Trial]) -> None:
        """Give some robots a new start among the same obstacles, and leave the others as they are."""
        poses = np.zeros((3, len(robots)))
        poses[:, robots] = self._starts(np.flatnonzero(robots).tolist(), trials)
        self._start(robots, poses)
        for line in self._lines:
            line.refill(robots)
        self._readings[self._dead_rows] = 0.0

    def change(self, settings: WorldSettings) -> None:
        """Carry on from the same places in a changed world, which has the same senses and the same rules."""
        before, self.arena, self.settings = self.arena, settings.arena, settings
        self.sensors = self._sensors()
        self._build()
        self.place(np.ones_like(self.active), *self.inspect()[:3])
        for rule in self._rules:
            rule.arena_changed(self, before)
        self.restart_sensors()

    @property
    def robots(self) -> Sequence[Robot]:
        """Each trial's."""
        return self.settings.robots or [self.settings.robot] * len(self.trials)

    @property
    def arenas(self) -> Sequence[Arena]:
        return self.settings.arenas or [self.arena] * len(self.trials)

    def attach(self, connect: Callable[["Simulation"], None]) -> None:
        """Call this now and after each change, for it to add a delay line."""
        self._attached.append(connect)
        connect(self)

    def add_delay_line(self, read: Reader, readings: Floats, rows: slice, delays_s: Sequence[float]) -> DelayLine:
        late_s = [each + self.settings.added_delay_s for each in delays_s]
        self._lines.append(line := DelayLine(self, read, readings, rows, late_s, self.robots))
        self._reads_between_steps |= line.reads_between_steps
        return line

    def world_within(self, reach_cm: float) -> World:
        """The same obstacles as `world` has, with a grid for a sensor that sees this far."""
        return self._new_world(reach_cm)._replace(obstacles=self.world.obstacles)

    def _damaged_readings(self) -> Floats:
        """A copy, as a reading that is not renewed must not be damaged twice."""
        readings, robot = self._readings.copy(), self.settings.robot
        for damage in self._sense_damage:
            before = dict(zip(self.senses, readings.copy(), strict=True))
            for name, values in damage.readings(before, robot.pools(robot.dead_sensors)).items():
                readings[self.senses.index(name)] = values
        readings[self._dead_rows] = 0.0
        return readings

    def _new_world(self, reach_cm: float) -> World:
        disc_cm = max((rule.disc_radius_cm for rule in self._rules), default=0.0)
        return world_for(self.arenas, reach_cm, self.trials, self.copies, disc_cm)

    def _drive_wheels(self, commands: Floats, noises: Floats, mishaps: Floats) -> int:
        return self._move(*self._motion, self._drives, noises, mishaps, commands)

    def _sensors(self) -> list[Sensor]:
        """Imports are late, so that a sensor that is not used is never compiled or loaded."""
        settings, robot = self.settings, self.settings.robot
        sensors = [each.fitted_to(robot, settings.wanted) for each in robot.sensors]
        built_in: list[Sensor] = []
        if robot.ir_places_cm:
            from evotick_sims.sensors.placed_infrared import PlacedInfrared

            built_in.append(PlacedInfrared(robot, self.robots))
        elif robot.ir_angles_deg:
            built_in.append(Infrared(robot, self.robots))
        if any(name in settings.wanted for name in WHEEL_SPEED_NAMES):
            built_in.append(Encoders())
        if settings.arena.lamp or any(name in settings.wanted for name in LIGHT_NAMES):
            from evotick_sims.sensors.light import Light

            built_in.append(Light(robot))
        if any(name in settings.wanted for name in PIXEL_NAMES):
            from evotick_sims.sensors.line_camera import LineCamera

            built_in.append(LineCamera(robot.line_camera_deg))
        variables = [Variables(self._sensed_variables)] if self._sensed_variables else []
        sensors = [*built_in, *sensors, *settings.evolved_sensors, *variables]
        return sorted(sensors, key=lambda each: (each.is_image, IR_NAMES[0] not in each.channels))

    def _build(self) -> None:
        robot = self.settings.robot
        outermost_cm = max([robot.radius_cm, *(math.hypot(*place) for place in robot.ir_places_cm)])
        reach_cm = outermost_cm + max(robot.ir_range_cm, 2 * motion.MAX_CHORD_CM)
        self.world = self._new_world(reach_cm)
        self._move, shape = _mover(robot)
        self._motion = (*self.kernel_arguments(), shape, self.settings.contact_ends)
        self._drives = drive_table(robots := self.robots, self.step_s)
        self._wheel_noise = Noise(self.trials, Use.WHEELS, 2, [each.motor_noise for each in robots])
        has_mishaps = [bool(each.wheel_slip or each.packet_loss) for each in robots]
        self._mishaps = Noise(self.trials, Use.MISHAPS, MISHAPS, has_mishaps, uniform=True)
        self._dead_rows = [row for row, name in enumerate(self.senses) if name in robot.dead_sensors]
        self._sense_damage = [each for each in (robot, self.settings.added_damage) if each.harmed_senses()]
        self._motor_damage = [each for each in (self.settings.added_damage, robot) if each.harms_motors]
        self._lines: list[DelayLine] = []
        self._reads_between_steps, delays_s = False, [each.delay_s for each in robots]
        bounds = pairwise(accumulate((len(sensor.channels) for sensor in self.sensors), initial=0))
        for sensor, rows in zip(self.sensors, bounds, strict=True):
            self.add_delay_line(sensor.build(self), self._readings, slice(*rows), sensor.delays_s(delays_s))
        for connect in self._attached:
            connect(self)

    def _starts(self, robots: Sequence[int], trials: Sequence[Trial]) -> Floats:
        layers, arenas, radius_cm = self.world.obstacles, self.arenas, self.settings.robot.radius_cm
        poses = []
        for robot, trial in zip(robots, trials, strict=True):
            world = self.world._replace(obstacles=layers[robot % len(layers)])
            poses.append(start_pose(arenas[robot % len(arenas)], world, radius_cm, trial))
        return np.transpose(poses)

    def _start(self, robots: Flags, poses: Floats) -> None:
        self.state[:, robots], self.active[robots] = 0.0, True
        self.place(robots, *poses)
        for rule in self._rules:
            rule.start(self, robots)


def _mover(robot: Robot) -> tuple[Callable[..., int], Any]:
    """The kernel that moves a robot of this shape, and the shape as it takes it."""
    if not robot.outline_cm:
        return motion.move, float(robot.radius_cm)
    from evotick_sims import outline

    return outline.move, outline.shape_of(robot)

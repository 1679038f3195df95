"""A batch of simulated robots that share an arena but never meet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.wheeled import LIGHT_NAMES, PIXEL_NAMES, WHEEL_NAMES
from evotick_sims import motion
from evotick_sims.arena import Arena
from evotick_sims.delay import DelayLine
from evotick_sims.robot import Robot
from evotick_sims.rules import Rule
from evotick_sims.scene import STEPS, X_CM, Scene
from evotick_sims.sensors.base import Sensor, Variables
from evotick_sims.sensors.infrared import Infrared
from evotick_sims.spawn import start_pose
from evotick_sims.trials import Noise, Trial, Use
from evotick_sims.world import world_for


@dataclass(frozen=True)
class WorldSettings:
    """What all the trials of a simulation have in common."""

    arena: Arena
    robot: Robot
    step_s: float
    contact_ends: bool = False
    wanted: Collection[str] = ()
    """The channels that will be read. The light sensors, the line camera and variables are senses only if wanted."""
    rules: Sequence[Rule] = ()
    evolved_sensors: Sequence[Sensor] = ()


class Simulation(Scene):
    """All copies meet the same noise. `discs_cm` is where a rule's disc is before the robots are placed."""

    def __init__(
        self, settings: WorldSettings, trials: Sequence[Trial], copies: int = 1, discs_cm: Floats | None = None
    ) -> None:
        self.settings, self._rules = settings, settings.rules
        self.commands: Sequence[str] = (*WHEEL_NAMES, *(name for rule in self._rules for name in rule.commands))
        variables = [name for rule in self._rules for name in rule.variables]
        super().__init__(settings.arena, settings.step_s, trials, copies, [*variables, *self.commands[2:]])
        self.sensors = _sensors(settings, tuple(name for name in variables if name in settings.wanted))
        self.senses: Sequence[str] = [name for sensor in self.sensors for name in sensor.channels]
        self.image_senses: Collection[str] = {
            name for sensor in self.sensors if sensor.is_image for name in sensor.channels
        }
        self._readings = np.zeros((len(self.senses), len(self.active)))
        self._dead_rows = [row for row, name in enumerate(self.senses) if name in settings.robot.dead_sensors]
        self._wheel_noise = Noise(trials, Use.WHEELS, 2, settings.robot.motor_noise)
        self._build()
        if discs_cm is not None:
            self.move_disc(discs_cm)
        self.set_down(np.tile(self._starts(range(len(trials)), trials), copies))

    def sense(self) -> Floats:
        """A row for each of `senses`, which the next step overwrites. Until the delay has passed, the first."""
        return self._readings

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
        remaining = motion.move(*self._motion, next(self._wheel_noise), commands)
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

    def change_arena(self, arena: Arena) -> None:
        """Carry on from the same places in a changed world."""
        before, self.arena = self.arena, arena
        self._build()
        self.place(np.ones_like(self.active), *self.inspect()[:3])
        for rule in self._rules:
            rule.arena_changed(self, before)
        self.restart_sensors()

    def add_delay_line(self, line: DelayLine) -> None:
        self._lines.append(line)
        self._reads_between_steps |= line.step_share > 0

    def _build(self) -> None:
        robot, disc_cm = self.settings.robot, max((rule.disc_radius_cm for rule in self._rules), default=0.0)
        reach_cm = robot.radius_cm + max(robot.ir_range_cm, 2 * motion.MAX_CHORD_CM)
        self.world = world_for(self.arena, reach_cm, self.trials, self.copies, disc_cm)
        self._motion = (
            *self.kernel_arguments(),
            tuple(motion.drive_of(robot, self.step_s, self.settings.contact_ends)),
        )
        self._lines: list[DelayLine] = []
        self._reads_between_steps = False
        bounds = pairwise(accumulate((len(sensor.channels) for sensor in self.sensors), initial=0))
        for sensor, rows in zip(self.sensors, bounds, strict=True):
            delay_s = robot.delay_s if sensor.delay_s is None else sensor.delay_s
            self.add_delay_line(DelayLine(self, sensor.build(self), self._readings, slice(*rows), delay_s))

    def _starts(self, robots: Sequence[int], trials: Sequence[Trial]) -> Floats:
        layers, radius_cm = self.world.obstacles, self.settings.robot.radius_cm
        worlds = (self.world._replace(obstacles=layers[robot % len(layers)]) for robot in robots)
        return np.transpose(
            [start_pose(self.arena, world, radius_cm, trial) for world, trial in zip(worlds, trials, strict=True)]
        )

    def _start(self, robots: Flags, poses: Floats) -> None:
        self.state[:, robots], self.active[robots] = 0.0, True
        self.place(robots, *poses)
        for rule in self._rules:
            rule.start(self, robots)


def _sensors(settings: WorldSettings, variables: tuple[str, ...]) -> list[Sensor]:
    """Imports are late, so that a sensor that is not used is never compiled or loaded."""
    robot, sensors = settings.robot, list[Sensor]([Infrared(settings.robot)])
    if settings.arena.lamp or any(name in settings.wanted for name in LIGHT_NAMES):
        from evotick_sims.sensors.light import Light

        sensors.append(Light(robot))
    if any(name in settings.wanted for name in PIXEL_NAMES):
        from evotick_sims.sensors.line_camera import LineCamera

        sensors.append(LineCamera(robot.line_camera_deg))
    sensors += [*robot.sensors, *settings.evolved_sensors, *([Variables(variables)] if variables else [])]
    return sorted(sensors, key=lambda sensor: sensor.is_image)

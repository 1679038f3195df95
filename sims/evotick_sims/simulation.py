"""A batch of simulated robots that share an arena but never meet."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.wheeled import LIGHT_NAMES, MOVE_NAMES, PIXEL_NAMES, POSE_NAMES, WHEEL_NAMES
from evotick_sims import motion
from evotick_sims.arena import Arena
from evotick_sims.robot import Robot, steps_in
from evotick_sims.sensors.base import Scene, Sense
from evotick_sims.sensors.infrared import Infrared
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.spawn import start_pose
from evotick_sims.trials import Noise, Trial, Use
from evotick_sims.world import world_for


@dataclass(frozen=True)
class Stage:
    """What all the trials of a fleet have in common."""

    arena: Arena
    robot: Robot
    step_s: float
    contact_ends: bool = False
    wanted: Collection[str] = ()
    """The channels that will be read. Infrared is always simulated, and other sensors only if wanted."""
    camera: Camera | None = None
    rival_radius_cm: float = 0.0


class Simulation:
    """Robot `copy * len(trials) + trial` is a column of every array. All copies meet the same noise.

    `filter_genes` gives each copy its filters. `rivals` is the state of another fleet, which this one keeps clear
    of when it starts.
    """

    def __init__(
        self,
        stage: Stage,
        trials: Sequence[Trial],
        copies: int = 1,
        filter_genes: NDArray[Any] | None = None,
        rivals: Floats | None = None,
    ) -> None:
        robot, robots = stage.robot, copies * len(trials)
        self.step_s = stage.step_s
        self.commands: Sequence[str] = WHEEL_NAMES
        self.variables: Sequence[str] = (*POSE_NAMES, *MOVE_NAMES, "lit")
        reach_cm = robot.radius_cm + max(robot.ir_range_cm, 2 * motion.MAX_CHORD_CM)
        self._world = world_for(stage.arena, reach_cm, trials, copies, stage.rival_radius_cm)
        self.state, self.active = np.zeros((motion.STATE_ROWS, robots)), np.ones(robots, np.bool_)
        self.scene = Scene(tuple(self._world), self.state, self.active)
        self._motion = (*self.scene, tuple(motion.drive_of(robot, stage.step_s, stage.contact_ends)))
        self._wheel_noise = Noise(trials, Use.WHEELS, 2, robot.motor_noise)

        senses = _senses(stage, self.scene, trials, filter_genes)
        self.senses: Sequence[str] = [name for sense in senses for name in sense.channels]
        self.image_senses: Collection[str] = PIXEL_NAMES
        self._readings = np.zeros((len(self.senses), robots))
        bounds = pairwise(accumulate((len(sense.channels) for sense in senses), initial=0))
        self._links = [
            _Link(sense, self._readings, slice(*rows), stage.step_s) for sense, rows in zip(senses, bounds, strict=True)
        ]
        self._dead_rows = [row for row, name in enumerate(self.senses) if name in robot.dead_sensors]

        if rivals is not None:
            self.see_rivals(rivals)
        self._stage = stage
        self.place(np.tile(self._starts(range(len(trials)), trials), copies))

    def _starts(self, robots: Iterable[int], trials: Sequence[Trial]) -> Floats:
        layers, stage = self._world.obstacles, self._stage
        worlds = (self._world._replace(obstacles=layers[robot % len(layers)]) for robot in robots)
        pairs = zip(worlds, trials, strict=True)
        return np.transpose([start_pose(stage.arena, world, stage.robot.radius_cm, trial) for world, trial in pairs])

    def restart(self, robots: Indices, trials: Sequence[Trial]) -> None:
        """Give some robots a new start among the same obstacles, and leave the others as they are."""
        fresh = np.zeros((len(self.state), len(robots)))
        motion.place(fresh, self._starts(robots.tolist(), trials))
        self.state[:, robots], self.active[robots] = fresh, True
        for link in self._links:
            link.refill(robots)
        self._readings[self._dead_rows] = 0.0

    def place(self, poses: Floats) -> None:
        """Set every robot down at rest. The rows are x, y and heading."""
        motion.place(self.state, poses)
        self.restart_sensors()

    def restart_sensors(self) -> None:
        """Forget what is on its way through the delay, after a change to the state from outside."""
        self.state[motion.FREE_CM] = 0.0
        for link in self._links:
            link.steps = 0
        self.read_sensors()

    def sense(self) -> Floats:
        """A row for each of `channels`, which the next move overwrites. Until the delay has passed, the first."""
        return self._readings

    def inspect(self) -> Floats:
        return self.state[: motion.RECORDED_ROWS]

    @property
    def steps_taken(self) -> Floats:
        return np.asarray(self.state[motion.STEPS])

    def drive(self, commands: Floats) -> int:
        """Advance one step. Return how many robots are still in their trial."""
        remaining = self.move(commands)
        self.read_sensors()
        return remaining

    def move(self, commands: Floats) -> int:
        return motion.move(*self._motion, next(self._wheel_noise), commands)

    def read_sensors(self) -> None:
        for link in self._links:
            link.read()
        for row in self._dead_rows:
            self._readings[row] = 0.0

    def see_rivals(self, rivals: Floats) -> None:
        self._world.obstacles[:, self._world.solids - 1, :2] = rivals[motion.X_CM : motion.Y_CM + 1].T
        self.state[motion.FREE_CM] = 0.0


class _Link:
    """Brings a sense's readings after its delay."""

    def __init__(self, sense: Sense, readings: Floats, rows: slice, step_s: float) -> None:
        self._sense, self._readings, self._rows = sense, readings, rows
        self._queue = np.zeros((steps_in(sense.delay_s, step_s) + 1, *self._arrived.shape))
        self.steps = 0

    @property
    def _arrived(self) -> Floats:
        return self._readings[self._rows]  # A view that was kept would come apart in a copy.

    def refill(self, robots: Indices) -> None:
        self._sense.read(now := np.zeros_like(self._arrived))
        self._queue[..., robots] = self._arrived[:, robots] = now[:, robots]

    def read(self) -> None:
        slots = len(self._queue)
        if slots == 1:
            self._sense.read(self._arrived)
            return
        self._sense.read(self._queue[self.steps % slots])
        self.steps += 1
        self._arrived[:] = self._queue[max(self.steps - slots, 0) % slots]


def _senses(stage: Stage, scene: Scene, trials: Sequence[Trial], filter_genes: NDArray[Any] | None) -> list[Sense]:
    """Imports are late, so that a sensor that is not used is never compiled or loaded."""
    senses: list[Sense] = [Infrared(stage.robot, scene, trials)]
    if stage.arena.lamp or any(name in stage.wanted for name in LIGHT_NAMES):
        from evotick_sims.sensors.light import Light

        senses.append(Light(stage.arena, stage.robot, scene, trials))
    if any(name in stage.wanted for name in PIXEL_NAMES):
        from evotick_sims.sensors.line_camera import LineCamera

        senses.append(LineCamera(stage.robot, scene))
    if stage.camera and filter_genes is not None:
        from evotick_sims.sensors.panorama.sensor import Eyes

        senses.append(Eyes(stage.arena, stage.camera, scene, trials, filter_genes))
    return senses

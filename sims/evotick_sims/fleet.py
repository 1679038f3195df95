"""A batch of simulated robots that share an arena but never meet."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.lanes import WIDTH, lane_rows
from evotick_runtime.wheeled import IR_CHANNELS
from evotick_sims import infrared, motion
from evotick_sims.arena import Arena
from evotick_sims.robot import Robot, steps_in
from evotick_sims.starts import start_pose
from evotick_sims.trials import Trial
from evotick_sims.world import build_world

_NOISE_BLOCK_STEPS = 128


class Fleet:
    """Robot `copy * len(trials) + trial` is a column of every array. All copies meet the same noise."""

    def __init__(
        self,
        arena: Arena,
        robot: Robot,
        trials: Sequence[Trial],
        copies: int,
        step_s: float,
        contact_ends: bool,
    ) -> None:
        world = build_world(arena, float(robot.radius_cm + max(robot.ir_range_cm, 2 * motion.MAX_CHORD_CM)))
        self._streams = [trial.stream() for trial in trials]
        poses = [
            start_pose(arena, world, robot.radius_cm, *pair)
            for pair in zip(trials, self._streams, strict=True)
        ]
        self.state = np.zeros((motion.STATE_ROWS, copies * len(trials)))
        self.active = np.ones(copies * len(trials), np.bool_)
        self.step = 0

        drive = motion.Drive(
            robot.radius_cm,
            robot.wheel_base_cm,
            robot.top_speed_cm_s * step_s,
            robot.drive_steps,
            robot.deadband,
            robot.motor_noise,
            contact_ends,
        )
        # Plain tuples: numba takes them several times faster than named ones.
        self._motion = (tuple(world), tuple(map(float, drive)), self.state, self.active)
        self._infrared = (tuple(world), tuple(infrared.infrared_of(robot)), self.state, self.active)
        self._is_noisy = bool(robot.ir_noise or robot.motor_noise)
        # A trial's lanes are its sensors' noise, then its wheels'.
        self._noise = lane_rows(_NOISE_BLOCK_STEPS, len(trials))
        self._readings: deque[Floats] = deque(maxlen=steps_in(robot.delay_s, step_s) + 1)
        self._take_noise()
        self.place(np.tile(np.transpose(poses), copies))

    def place(self, poses: Floats) -> None:
        """Set every robot down at rest. The rows are x, y and heading."""
        motion.place(self.state, poses)
        self._readings.clear()
        self._read_sensors()

    def sense(self) -> Floats:
        """The readings that arrive on this step. Until the delay has passed, they are the first."""
        return self._readings[0]

    def move(self, commands: Floats) -> int:
        """Advance one step. Return how many robots are still in their trial."""
        remaining = motion.move(*self._motion, self._step_noise, commands)
        self.step += 1
        self._take_noise()
        self._read_sensors()
        return remaining

    def _take_noise(self) -> None:
        place = self.step % _NOISE_BLOCK_STEPS
        if place == 0 and self._is_noisy:
            for trial, stream in enumerate(self._streams):
                self._noise[:, trial] = stream.standard_normal((_NOISE_BLOCK_STEPS, WIDTH))
        self._step_noise = self._noise[place]

    def _read_sensors(self) -> None:
        readings = np.empty((len(IR_CHANNELS), len(self.active)))
        infrared.read(*self._infrared, self._step_noise, readings)
        self._readings.append(readings)

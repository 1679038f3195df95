"""What a batch of robots did: the argument of every fitness function."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices

SQUARE_CM = 11.0


@dataclass(frozen=True)
class Trajectory:
    """Steps are the first axis and robots the last.

    A step's pose is where the robot sensed, before it moved. Once its trial has ended a robot
    keeps its pose, and its senses, commands and wheels are zero.
    """

    step_s: float
    x_cm: Floats
    y_cm: Floats
    heading_rad: Floats
    ir: Floats
    """Shape (steps, 6, robots): what the controller was told, from 0 (nothing) to 1 (near)."""
    commands: Floats
    """Shape (steps, 2, robots): what the controller asked of the left and right wheel."""
    wheels: Floats
    """Shape (steps, 2, robots): how fast they really turned, as a share of the top speed."""
    touching: Flags
    """Whether the step's move ended against an obstacle."""
    running: Flags
    """Whether the trial was still going at the start of the step."""

    @property
    def crashed(self) -> Flags:
        return np.asarray(self.touching.any(axis=0))

    def squares_visited(self, square_cm: float = SQUARE_CM) -> Indices:
        """How many squares of a grid over the arena each robot's centre entered."""
        column, row = ((place_cm / square_cm).astype(np.int64) for place_cm in (self.x_cm, self.y_cm))
        return np.asarray(1 + (np.diff(np.sort((column << 32) + row, axis=0), axis=0) != 0).sum(axis=0))


FitnessFunction = Callable[[Trajectory], Floats]
"""Returns one score for each robot. Higher is better."""

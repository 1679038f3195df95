"""What a batch of robots did: the argument of every fitness function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_sims.arena import Arena, Zone

SQUARE_CM = 11.0


class Performance(Protocol):
    """What scoring needs from the trials of any task."""

    @property
    def running(self) -> Flags: ...

    @property
    def crashed(self) -> Flags: ...

    def squares_visited(self) -> Indices: ...

    def table(self) -> dict[str, Floats]: ...


@dataclass(frozen=True)
class Trajectory:
    """Steps are the first axis and robots the last.

    A step's pose is where the robot sensed, before it moved. Once its trial has ended a robot
    keeps its pose, and its senses, commands and wheels are zero.
    """

    arena: Arena
    step_s: float
    x_cm: Floats
    y_cm: Floats
    heading_rad: Floats
    lit: Flags
    """Whether the lamp was on."""
    ir: Floats
    """Shape (steps, 6, robots): the proximity readings, from 0 (nothing) to 1 (near)."""
    inputs: Floats
    """Shape (steps, inputs, robots): what the controller was told."""
    input_names: tuple[str, ...]
    commands: Floats
    """Shape (steps, 2, robots): what the controller asked of the left and right wheel."""
    wheels: Floats
    """Shape (steps, 2, robots): how fast they really turned, as a share of the top speed."""
    touching: Flags
    """Whether the step's move ended against an obstacle."""
    running: Flags
    """Whether the trial was still going at the start of the step."""
    is_prey: bool = False
    radius_cm: float = 0.0
    """The robot's."""

    @property
    def crashed(self) -> Flags:
        return np.asarray(self.touching.any(axis=0))

    def distance_cm(self, name: str) -> tuple[Floats, Zone]:
        """From the centre of the arena's `target`, `lamp` or `switch`; and that patch."""
        zone = self.arena.zones()[name]
        return np.hypot(self.x_cm - zone.centre_cm[0], self.y_cm - zone.centre_cm[1]), zone

    def squares_visited(self, square_cm: float = SQUARE_CM) -> Indices:
        """How many squares of a grid over the arena each robot's centre entered."""
        column, row = ((place_cm.T / square_cm).astype(np.int64) for place_cm in (self.x_cm, self.y_cm))
        squares = np.sort(np.ascontiguousarray((column << 32) + row), axis=1)
        return np.asarray(1 + (squares[:, 1:] != squares[:, :-1]).sum(axis=1))

    def table(self) -> dict[str, Floats]:
        """A trace's columns."""
        pose = {"x_cm": self.x_cm, "y_cm": self.y_cm, "heading_deg": np.degrees(self.heading_rad) % 360}
        inputs = dict(zip(self.input_names, self.inputs.swapaxes(0, 1), strict=True))
        return pose | inputs | {"left": self.commands[:, 0], "right": self.commands[:, 1]}


def step_sum(values: Floats) -> Floats:
    """Sum over the first axis in order. NumPy's own order depends on the number of robots."""
    return np.asarray(values.cumsum(axis=0)[-1] if values.shape[1] == 1 else np.ascontiguousarray(values).sum(axis=0))


FitnessFunction = Callable[[Any], Floats]
"""Takes a `Trajectory`, and returns one score for each robot. Higher is better."""

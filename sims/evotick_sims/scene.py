"""A batch of simulated robots, as sensors and rules see it."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import MOVE_NAMES, POSE_NAMES
from evotick_sims.arena import Arena
from evotick_sims.trials import Noise, Trial

# Rows of the state. The heading is also kept as a unit vector, which saves most of a step's trigonometry.
# The rows from X_CM on have names, and the rules' variables follow them.
STEPS, AHEAD_X, AHEAD_Y, FREE_CM = range(4)
DRIVES, SPEEDS = 4, 6
"""Two rows each: the share of full drive that each motor was last told, and its speed at the end of the step."""
X_CM, Y_CM, HEADING_RAD, LEFT_WHEEL, RIGHT_WHEEL, TOUCHING = range(8, 14)
POSE = slice(X_CM, HEADING_RAD + 1)


class Scene:
    """`scene["name"]` has shape (robots,). Robot `genome * len(trials) + trial` is a column of every array.

    The names are `x_cm`, `y_cm`, `heading_rad`, `left_wheel` and `right_wheel` (as shares of the top speed),
    `touching`, and the rules' variables and commands. Only a rule's variables may be assigned to.
    """

    world: Any
    """The obstacles' table and grid, for kernels."""

    def __init__(
        self, arena: Arena, step_s: float, trials: Sequence[Trial], copies: int, variables: Sequence[str]
    ) -> None:
        self.arena, self.step_s, self.trials, self.copies = arena, step_s, trials, copies
        self.variables: Sequence[str] = (*POSE_NAMES, *MOVE_NAMES, *variables)
        self.state = np.zeros((X_CM + len(self.variables), copies * len(trials)))
        self.last_state = self.state.copy()
        self.active = np.ones(copies * len(trials), np.bool_)
        self._rows = {name: X_CM + place for place, name in enumerate(self.variables)}
        self._noises: dict[tuple[str, bool], Noise] = {}

    def __getitem__(self, name: str) -> Floats:
        return self.state[self.row_of(name)]  # type: ignore[no-any-return]

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        if (row := self.row_of(name)) <= TOUCHING:
            raise InputError(f"{name} cannot be assigned to; move a robot with `scene.place`")
        self.state[row] = values

    def row_of(self, name: str) -> int:
        """Where a kernel finds a name in `state`."""
        if name not in self._rows:
            raise InputError(f"the scene has no {name!r}; it has {', '.join(self._rows)}")
        return self._rows[name]

    def distance_cm(self, point_cm: Sequence[Any] | Floats) -> Floats:
        """Shape (robots,): from each robot's centre to a point, or to an x and a y for each robot."""
        return np.hypot(self.state[X_CM] - point_cm[0], self.state[Y_CM] - point_cm[1])  # type: ignore[no-any-return]

    def random(self, name: str, normal: bool = False) -> Floats:
        """Shape (robots,): the next number of a named stream, uniform from 0 to 1 or standard normal.

        Every genome meets the same numbers in the same trial, if it is called as often for each.
        """
        if (name, normal) not in self._noises:
            self._noises[name, normal] = Noise(self.trials, zlib.crc32(name.encode()), 1, uniform=not normal)
        return np.tile(next(self._noises[name, normal])[:, 0], self.copies)

    def end(self, robots: Flags) -> None:
        """End the trials of the robots whose flag is set."""
        self.active &= ~np.asarray(robots, np.bool_)

    def place(self, robots: Flags, x_cm: ArrayLike, y_cm: ArrayLike, heading_rad: ArrayLike) -> None:
        """Move the robots whose flag is set to free places. Each value is one number, or has shape (robots,)."""
        self.put(robots, x_cm, y_cm, heading_rad)
        self.last_state[:, robots] = self.state[:, robots]

    def put(self, robots: Flags, x_cm: ArrayLike, y_cm: ArrayLike, heading_rad: ArrayLike) -> None:
        """The same, as if they had driven there: a late sensor still reads from along the way."""
        for row, values in ((X_CM, x_cm), (Y_CM, y_cm), (HEADING_RAD, heading_rad), (FREE_CM, 0.0)):
            np.copyto(self.state[row], values, where=robots)
        # math, because NumPy's vector routines may round differently from one array length to another.
        headings = self.state[HEADING_RAD, robots].tolist()
        self.state[AHEAD_X, robots], self.state[AHEAD_Y, robots] = (
            [*map(each, headings)] for each in (math.cos, math.sin)
        )

    def move_disc(self, centres_cm: Floats) -> None:
        """Put the rule's disc, which each robot has its own copy of, at these centres, of shape (2, robots)."""
        self.world.obstacles[:, self.world.solids - 1, :2] = centres_cm.T
        self.state[FREE_CM] = 0.0

    def kernel_arguments(self) -> tuple[Any, Floats, Flags]:
        """The first three of every sensor's kernel. numba takes a plain tuple several times faster than a named one."""
        return tuple(self.world), self.state, self.active

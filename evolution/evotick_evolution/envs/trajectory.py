"""What a batch of robots did: the argument of every fitness function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.envs.scenario import Scenario
from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import IR_NAMES, MOVE_NAMES, TRUE_PROXIMITY
from evotick_sims.arena import Arena, Zone

SQUARE_CM = 11.0


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Steps are the first axis of every array, and robots the last.

    `run["name"]` has shape (steps, robots), for any sense, input, command or variable. A step's pose and variables
    are those at which the robot sensed, before it moved. Once its trial has ended a robot keeps them, and its
    senses, commands and wheels are zero.
    """

    scenario: Scenario
    step_s: float
    sense_names: Sequence[str]
    variable_names: Sequence[str]
    running: Flags
    """Shape (steps, robots): whether the trial was still going at the start of the step."""
    senses: Floats
    """Shape (steps, senses, robots): every reading but a camera's pixels."""
    inputs: Floats
    """Shape (steps, inputs, robots): what the controller was told."""
    commands: Floats
    """Shape (steps, commands, robots): what it answered. A wheel's runs from -1 to 1."""
    variables: Floats
    """Shape (steps + 1, variables, robots), as they were recorded. Read them by name."""

    def __getitem__(self, name: str) -> Floats:
        kind = self.scenario.controller
        if name in self.variable_names and name not in kind.outputs:
            values = self.variables[:, self.variable_names.index(name)]
            return values[1:] * self.running if name in MOVE_NAMES else values[:-1]
        for names, rows in ((kind.outputs, self.commands), (kind.inputs, self.inputs), (self.sense_names, self.senses)):
            if name in names:
                return rows[:, names.index(name)]
        known = dict.fromkeys([*self.variable_names, *kind.outputs, *kind.inputs, *self.sense_names])
        raise InputError(f"a trajectory has no {name!r} here; it has {', '.join(known)}")

    def final(self, name: str) -> Floats:
        """Shape (robots,): a variable after each robot's last step."""
        return np.asarray(
            self.variables[-1, self.variable_names.index(name)] if name in self.variable_names else self[name][-1]
        )

    @property
    def arena(self) -> Arena:
        """The arena's settings, in centimetres. Obstacles that vary from trial to trial are the nominal ones."""
        return self.scenario.required_arena()

    @property
    def x_cm(self) -> Floats:
        """Shape (steps, robots): from the arena's left wall."""
        return self["x_cm"]

    @property
    def y_cm(self) -> Floats:
        """Shape (steps, robots): from the arena's bottom wall."""
        return self["y_cm"]

    @property
    def heading_rad(self) -> Floats:
        """Shape (steps, robots): anticlockwise from the x axis, and not wrapped."""
        return self["heading_rad"]

    @property
    def ir(self) -> Floats:
        """Shape (steps, 6, robots): the proximity readings, from 0 (nothing) to 1 (near)."""
        return self.senses[:, : len(IR_NAMES)]

    @property
    def proximity(self) -> Floats:
        """Shape (steps, robots): the highest of those. With `[score]` set, it is what sound sensors would read."""
        return self[TRUE_PROXIMITY] if TRUE_PROXIMITY in self.variable_names else np.asarray(self.ir.max(axis=1))

    @cached_property
    def wheels(self) -> Floats:
        """Shape (steps, 2, robots): how fast the left and right wheel really turned, as a share of the top speed."""
        left = self.variable_names.index("left_wheel")
        wheels = self.variables[1:, left : left + 2]
        return wheels if self.running[-1].all() else wheels * self.running[:, None]

    @cached_property
    def touching(self) -> Flags:
        """Shape (steps, robots): whether the step's move ended against an obstacle."""
        return (self.variables[1:, self.variable_names.index("touching")] > 0) & self.running

    @property
    def lit(self) -> Flags:
        """Shape (steps, robots): whether the lamp was on."""
        return self["lit"] > 0 if "lit" in self.variable_names else np.zeros_like(self.running)

    @property
    def crashed(self) -> Flags:
        """Shape (robots,): whether it ever touched an obstacle."""
        return np.asarray(self.touching.any(axis=0))

    def distance_cm(self, name: str) -> tuple[Floats, Zone]:
        """Shape (steps, robots): from the centre of the arena's `target`, `lamp` or `switch`; and that zone."""
        zone = self.arena.zones()[name]
        moves = f"{name}_x_cm" in self.variable_names
        x_cm, y_cm = (self[f"{name}_x_cm"], self[f"{name}_y_cm"]) if moves else zone.centre_cm
        return np.hypot(self.x_cm - x_cm, self.y_cm - y_cm), zone

    def squares_visited(self, square_cm: float = SQUARE_CM) -> Indices:
        """Shape (robots,): how many squares of a grid over the arena each robot's centre entered."""
        column, row = ((place_cm.T / square_cm).astype(np.int64) for place_cm in (self.x_cm, self.y_cm))
        squares = np.sort(np.ascontiguousarray((column << 32) + row), axis=1)
        return np.asarray(1 + (squares[:, 1:] != squares[:, :-1]).sum(axis=1))

    def lived(self, values: NDArray[Any]) -> Floats:
        """From shape (steps, robots) to one row, of the steps that each robot took in turn."""
        return np.asarray(np.broadcast_to(values, self.running.shape).T[self.running.T])

    @property
    def t_s(self) -> Floats:
        """Shape (steps, 1): when each step began."""
        return np.arange(len(self.running))[:, None] * self.step_s


def joined(runs: Sequence[Trajectory]) -> Trajectory:
    """The robots of several trajectories of as many steps."""
    arrays = ("running", "senses", "inputs", "commands", "variables")
    return replace(runs[0], **{name: np.concatenate([getattr(run, name) for run in runs], -1) for name in arrays})  # type: ignore[arg-type]


def step_sum(values: Floats) -> Floats:
    """Sum over the first axis in order. NumPy's own order depends on the number of robots."""
    return np.asarray(values.cumsum(axis=0)[-1] if values.shape[1] == 1 else np.ascontiguousarray(values).sum(axis=0))


FitnessFunction = Callable[[Trajectory], Floats]
"""Takes a `Trajectory`, and returns one score for each robot. Higher is better."""

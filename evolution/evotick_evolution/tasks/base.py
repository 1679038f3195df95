"""What makes a task."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.config import Overrides
from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.open_loop import Probe
from evotick_evolution.envs.scenario import AnyScenario, Scenario, check_channels
from evotick_evolution.envs.trajectory import FitnessFunction, Trajectory
from evotick_evolution.kinds.base import Genomes, stacked
from evotick_evolution.tasks.driving_score import window_scores
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.masking import beyond_deadband
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import MOVE_NAMES, POSE_NAMES, VISION_NAMES, WHEEL_NAMES
from evotick_sims.rules import Rule, arena_rules
from evotick_sims.trials import Trial

SPREAD = Path(__file__).with_name("spread.toml")
"""How much robots of one model differ. A task with a robot lists this among its files."""
NAMED: dict[str, "Task"] = {}
"""The tasks that this program has made."""


@dataclass(frozen=True)
class Pretraining:
    """A proxy fitness, with no moving robot: how a controller answers some fixed situations."""

    suits: Callable[[Scenario], bool]
    probe: Callable[[Scenario], Probe]
    score: Callable[[Scenario, Floats], Floats]
    """Takes the answers, with genomes and cases as their first axes, and scores each genome."""
    filters: Callable[[Scenario, Floats], Floats] | None = None
    """The same, for what a genome's visual filters tell apart, whatever its controller makes of them."""


def _no_fitness(run: Trajectory) -> Floats:
    raise InputError("this task has no `fitness`; give it a function of a trajectory")


@dataclass(frozen=True)
class Task:
    """What to evolve for. In a script, give `name` and `fitness`, and pass the object wherever a task is named.

    With no files, it has an empty arena of 100 x 100 cm, an `mlp` controller and no bar for success.
    """

    settings_files: Sequence[Path] = (SPREAD, Path(__file__).with_name("plain.toml"))
    """Each adds to the ones before."""
    fitness: FitnessFunction = _no_fitness
    """Returns shape (robots,). Higher is better."""
    reached: FitnessFunction | None = None
    """Whether each robot reached the task's goal."""
    shaped: Callable[[Trajectory, Floats], Floats] | None = None
    """From the trajectory and the fitness, a score that is better to climb. It is never reported."""
    pretraining: Pretraining | None = None
    zones: Sequence[str] = ()
    """What the arena must have."""
    rewards: FitnessFunction | None = None
    """Shape (steps, robots): each step's part in the fitness, from only that step and the first. For Gymnasium."""
    is_summed: bool = False
    """Whether the fitness grows with the length of a trial."""
    easier: Callable[[Scenario], Scenario] | None = None
    """A scenario with the same genomes, to practise on."""

    reads_only_ir: bool = False
    """Whether its functions read no other sense by name, so that no time need be spent on recording them."""
    rules: Sequence[Rule] = ()
    """They are a part of the simulation, so the emulators, `adapt` and Gymnasium have them too."""
    measures: Mapping[str, FitnessFunction] = field(default_factory=dict)
    """More figures for a search to use, each with robots as its first axis."""

    name: str = ""
    """Champions refer to their task by it, so one opens in any program that has made a task of that name."""
    settings: Overrides = ()
    """On top of the files'."""

    def __post_init__(self) -> None:
        if self.name:
            NAMED[self.name] = self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def measure(self, run: Trajectory) -> dict[str, NDArray[Any]]:
        """The fitness and every other measure of each robot."""
        fitness = one_each(self.fitness, run)
        scores = {
            "fitness": fitness,
            "shaped": self.shaped(run, fitness) if self.shaped else fitness,
            "reached": one_each(self.reached, run) if self.reached else np.zeros_like(fitness),
            "steps": run.running.sum(axis=0),
        }
        if run.scenario.arena:
            scores |= {"crashed": run.crashed, "squares": run.squares_visited()}
        if run.scenario.score:
            scores["driving_scores"] = window_scores(run)
        return scores | {name: np.asarray(function(run)) for name, function in self.measures.items()}

    def variables(self, scenario: Scenario) -> list[str]:
        """The names of its rules' variables, and of the arena's."""
        rules = [*self.rules, *(arena_rules(scenario.arena) if scenario.arena else ())]
        return [name for rule in rules for name in rule.variables]

    def commands(self) -> tuple[str, ...]:
        """What a controller's outputs must be."""
        return (*WHEEL_NAMES, *(name for rule in self.rules for name in rule.commands))

    def check_channels(self, scenario: Scenario) -> None:
        """Raise ValueError if the controller names a sense or a command that is not there."""
        senses = [*scenario.robot.channels(), *(VISION_NAMES if scenario.camera else ()), *self.variables(scenario)]
        commands = self.commands()
        if twice := [
            name for name, count in Counter([*senses, *commands, *POSE_NAMES, *MOVE_NAMES]).items() if count > 1
        ]:
            raise ValueError(f"two channels or variables are named {twice[0]!r}")
        check_channels(scenario.controller, senses, commands)

    def prepare(self, scenario: AnyScenario) -> AnyScenario:
        """Raise whatever would stop a trial, and fill in any settings that depend on data."""
        self.make_env(scenario, stacked([scenario.kind.paper_initial(np.random.default_rng(0))]), [Trial((0,))])
        return scenario

    def make_env(self, scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]) -> tuple[BatchEnv, int]:
        """Return a world for each genome in each trial, and the most steps that a trial has."""
        from evotick_evolution.envs.robots import robot_env  # Late, as a live run must not wait for numba.

        if missing := [name for name in self.zones if name not in scenario.required_arena().zones()]:
            raise InputError(
                f"the {scenario.task} task needs a {missing[0]} in its arena, "
                f"such as {missing[0]} = {{ centre_cm = [20, 20] }}"
            )
        return robot_env(scenario, self.rules, genomes, trials), scenario.trial.steps

    def columns(self, run: Trajectory) -> dict[str, Floats]:
        """What a trace's CSV file holds, each of shape (steps, robots). Commands are as they are sent to a robot."""
        kind, deadband = run.scenario.controller, run.scenario.known_body.deadband_share
        pose = {"x_cm": run.x_cm, "y_cm": run.y_cm, "heading_deg": np.degrees(run.heading_rad) % 360}
        return (
            pose
            | {name: run[name] for name in kind.inputs}
            | {name: beyond_deadband(run[name], deadband) for name in kind.outputs}
        )


def one_each(function: FitnessFunction, run: Trajectory) -> Floats:
    values, robots = np.asarray(function(run), np.float64), run.running.shape[1]
    if values.shape != (robots,):
        raise InputError(
            f"the fitness function returned shape {values.shape} for {robots} robots; "
            "return one number for each robot, for example by summing over axis 0"
        )
    return values

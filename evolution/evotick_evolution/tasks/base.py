"""What makes a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evotick_evolution.envs.trajectory import FitnessFunction, Performance
from evotick_evolution.evaluation.backends import Work
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial


@dataclass(frozen=True)
class Pretraining:
    """A score with no moving robot: how a controller answers some fixed situations."""

    suits: Callable[[Experiment], bool]
    lanes: int
    """How many copies of each controller are asked. The last number of a trial's key says which."""
    respond: Work
    score: Callable[[Experiment, Floats], Floats]
    """Takes the answers, with genomes and lanes as their first axes, and scores each genome."""
    filters: Callable[[Experiment, Floats], Floats] | None = None
    """The same, for what a genome's visual filters tell apart, whatever its controller makes of them."""


@dataclass(frozen=True)
class Task:
    settings_files: Sequence[Path]
    """Each adds to the ones before."""
    fitness: FitnessFunction
    reached: FitnessFunction | None = None
    """Whether each robot reached the task's goal."""
    shaped: Callable[[Any, Floats], Floats] | None = None
    """From the trajectory and the fitness, a score that is better to climb. It is never reported."""
    warm_up: Pretraining | None = None
    zones: Sequence[str] = ()
    """What the arena must have."""
    rewards: Callable[[Any], Floats] | None = None
    """Each step's part in the fitness, from only that step and the first. For Gymnasium."""
    is_summed: bool = False
    """Whether the fitness grows with the length of a trial."""
    easier: Callable[[Experiment], Experiment] | None = None
    """An experiment with the same genomes, to practise on."""

    def prepare(self, experiment: Experiment) -> Experiment:
        """Raise whatever would stop a trial, and fill in any settings that depend on data."""
        from evotick_evolution.envs.robots import lone_fleet, stage_of

        self.check(experiment)
        lone_fleet(experiment, Trial((0,)))(stage_of(experiment).step_s)
        return experiment

    def check(self, experiment: Experiment) -> None:
        present = experiment.arena.zones() if experiment.arena else {}
        if missing := [name for name in self.zones if name not in present]:
            raise InputError(
                f"the {experiment.task} task needs a {missing[0]} in its arena, "
                f"such as {missing[0]} = {{ centre_cm = [20, 20] }}"
            )

    def play(
        self, experiment: Experiment, controllers: BatchController, genomes: Genomes, trials: Sequence[Trial]
    ) -> Performance:
        from evotick_evolution.envs.rollout import roll_out

        self.check(experiment)
        return roll_out(experiment, controllers, genomes, trials)

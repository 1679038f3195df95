"""A predator that sees, and prey that is twice as fast: Floreano, Nolfi and Mondada."""

from pathlib import Path

import numpy as np

from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.tasks.base import SPREAD, Task
from evotick_runtime.arrays import Floats


def _is_prey(run: Trajectory) -> bool:
    return run.scenario.rival is not None and run.scenario.rival.role == "predator"


def fitness(run: Trajectory) -> Floats:
    """The prey earns the share of the bout that it survives, and the predator the rest."""
    survived = np.asarray(run.running.mean(axis=0))
    return survived if _is_prey(run) else 1 - survived


def _rewards(run: Trajectory) -> Floats:
    return run.running * (1.0 if _is_prey(run) else -1.0)


def reached(run: Trajectory) -> Floats:
    return np.asarray((run.running[-1] == _is_prey(run)) * 1.0)


PREDATOR_PREY = Task(
    [SPREAD, Path(__file__).with_suffix(".toml")], fitness, reached, rewards=_rewards, reads_only_ir=True
)

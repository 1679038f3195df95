"""What a rollout needs from a world. It is to a batch of robots what a `Body` is to one."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.kinds.base import Genomes
from evotick_runtime.arrays import Flags, Floats
from evotick_sims.trials import Trial


class BatchEnv(Protocol):
    """Every array has a row for each name, and column `genome * trials + trial` is one robot's."""

    senses: Sequence[str]
    image_senses: Collection[str]
    """Those that are too many to record."""
    commands: Sequence[str]
    variables: Sequence[str]
    step_s: float
    active: Flags
    """Whose trial is still going."""

    @property
    def steps_taken(self) -> Floats: ...

    def sense(self) -> Floats:
        """Return the readings, which the next `drive` may overwrite."""

    def drive(self, commands: Floats) -> int:
        """Advance by one step, and return how many robots are still active."""

    def inspect(self) -> Floats:
        """Return the variables: what is true of each robot, whether or not it senses that."""


MakeEnv = Callable[[Scenario, Genomes, Sequence[Trial]], tuple[BatchEnv, int]]
"""Returns a world for each genome in each trial, and the most steps that a trial has."""

"""Where batches of trials are played: on this machine's cores, or on chips at the end of sockets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from numpy.typing import NDArray

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.vary import drawn_part
from evotick_evolution.evaluation.workers import Workers
from evotick_evolution.kinds.base import Genomes
from evotick_runtime.controllers.batch import BatchController, Redo
from evotick_sims.trials import Trial

Result = TypeVar("Result")
Batch = tuple[Genomes, Sequence[Trial]]
Play = Callable[[BatchController, Genomes, Sequence[Trial]], Result]

Measures = Mapping[str, NDArray[Any]]

_MAX_BATCH_STEPS = 400_000


class Backend(ABC):
    @abstractmethod
    def batch_shape(self, scenario: Scenario, genomes: int, trials: int) -> tuple[int, int]:
        """How many of the genomes and of the trials to put in each batch."""

    @abstractmethod
    def map(self, scenario: Scenario, play: Play[Result], batches: Sequence[Batch]) -> list[Result]:
        """Play each batch with controllers that are made from its genomes."""

    def measure(self, scenario: Scenario, play: Play[Measures], batches: Sequence[Batch]) -> list[Measures]:
        """The same, for trials that are scored. A backend that has a world of its own overrides this."""
        return self.map(scenario, play, batches)

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


class LocalBackend(Backend):
    def __init__(self, workers: int | None = None) -> None:
        self._workers = Workers(workers)

    def batch_shape(self, scenario: Scenario, genomes: int, trials: int) -> tuple[int, int]:
        """Even shares, in an even number of batches.

        Never a function of the number of workers, so even a fitness that mixes robots repeats.
        """
        robots = max(min(scenario.controller.robots_per_batch, _MAX_BATCH_STEPS // scenario.trial.steps), 1)
        if genomes == 1:
            return 1, min(robots, max(-(-trials // 16) * 8, 8))
        pairs = -(-genomes // (2 * max(robots // trials, 1)))
        return -(-genomes // (2 * pairs)), min(trials, robots)

    def map(self, scenario: Scenario, play: Play[Result], batches: Sequence[Batch]) -> list[Result]:
        return self._workers.map(partial(_build_and_play, scenario, play), batches)

    def close(self) -> None:
        self._workers.close()


def _build_and_play(scenario: Scenario, play: Play[Result], genomes: Genomes, trials: Sequence[Trial]) -> Result:
    try:
        with scenario.kind.build(genomes, trials, drawn_part(scenario, "chip", trials[0])) as controllers:
            return play(controllers, genomes, trials)
    except Redo as redo:
        build = redo.build
    with build() as controllers:
        return play(controllers, genomes, trials)

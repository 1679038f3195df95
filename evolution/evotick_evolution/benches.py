"""Where genomes are put to work: on this machine's cores, or on a chip at the end of a socket."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.workers import Workers
from evotick_runtime.controllers.batch import BatchController

Columns = Sequence[NDArray[Any]]
Work = Callable[[BatchController, int, Any], Columns]
"""Takes controllers, the number of genomes and some trials. Returns arrays with robots as their first axis."""

_MAX_BATCH_STEPS = 400_000


class Bench(ABC):
    def run(self, work: Work, genomes: Genomes, trials: Sequence[Any]) -> Columns:
        """Return the work's arrays, with genomes and trials as their first two axes."""
        genomes_each, trials_each = self._batch_shape(len(genomes), len(trials))
        genome_groups = [
            genomes[first : first + genomes_each] for first in range(0, len(genomes), genomes_each)
        ]
        trial_groups = [trials[first : first + trials_each] for first in range(0, len(trials), trials_each)]
        results = iter(
            self._run_batches(work, [(some, few) for some in genome_groups for few in trial_groups])
        )
        rows = [
            _joined([_by_genome(next(results), len(some)) for _ in trial_groups], axis=1)
            for some in genome_groups
        ]
        return _joined(rows, axis=0)

    @abstractmethod
    def _batch_shape(self, genomes: int, trials: int) -> tuple[int, int]: ...

    @abstractmethod
    def _run_batches(self, work: Work, batches: Sequence[tuple[Genomes, Any]]) -> list[Columns]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


class LocalBench(Bench):
    def __init__(self, experiment: Experiment, workers: int | None = None) -> None:
        self._experiment = experiment
        self._workers = Workers(workers)

    def _batch_shape(self, genomes: int, trials: int) -> tuple[int, int]:
        # Never a function of the number of workers, so even a fitness that mixes robots repeats.
        kind = self._experiment.controller
        robots = max(min(kind.robots_per_batch, _MAX_BATCH_STEPS // self._experiment.trial.steps), 1)
        most_genomes = max(min(robots // trials, -(-genomes // 2)), 1)
        return most_genomes, min(trials, robots)

    def _run_batches(self, work: Work, batches: Sequence[tuple[Genomes, Any]]) -> list[Columns]:
        kind, chip = self._experiment.controller, self._experiment.chip

        def run_batch(genomes: Genomes, trials: Any) -> Columns:
            return work(kind.build(genomes, len(trials), chip), len(genomes), trials)

        return self._workers.map(run_batch, batches)

    def close(self) -> None:
        self._workers.close()


def _by_genome(columns: Columns, genomes: int) -> Columns:
    return [column.reshape(genomes, -1, *column.shape[1:]) for column in columns]


def _joined(parts: Sequence[Columns], axis: int) -> Columns:
    return [np.concatenate(pieces, axis) for pieces in zip(*parts, strict=True)]

"""Where genomes are put to work: on this machine's cores, or on chips at the end of sockets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.evaluation.workers import Workers
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

Columns = Sequence[NDArray[Any]]
Work = Callable[[Experiment, BatchController, Genomes, Sequence[Trial]], Columns]
"""Returns arrays with robots as their first axis."""
Batch = tuple[Genomes, Sequence[Trial]]

_MAX_BATCH_STEPS = 400_000


class Backend(ABC):
    def run(self, experiment: Experiment, work: Work, genomes: Genomes, trials: Sequence[Trial]) -> Columns:
        """Return the work's arrays, with genomes and trials as their first two axes."""
        genomes_each, trials_each = self._batch_shape(experiment, len(genomes), len(trials))
        genome_groups = [genomes[first : first + genomes_each] for first in range(0, len(genomes), genomes_each)]
        trial_groups = [trials[first : first + trials_each] for first in range(0, len(trials), trials_each)]
        batches = [(some, few) for some in genome_groups for few in trial_groups]
        results = iter(self._run_batches(experiment, work, batches))
        rows = [_joined([_by_genome(next(results), len(some)) for _ in trial_groups], axis=1) for some in genome_groups]
        return _joined(rows, axis=0)

    @abstractmethod
    def _batch_shape(self, experiment: Experiment, genomes: int, trials: int) -> tuple[int, int]: ...

    @abstractmethod
    def _run_batches(self, experiment: Experiment, work: Work, batches: Sequence[Batch]) -> list[Columns]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


class LocalBackend(Backend):
    def __init__(self, workers: int | None = None) -> None:
        self._workers = Workers(workers)

    def _batch_shape(self, experiment: Experiment, genomes: int, trials: int) -> tuple[int, int]:
        """Even shares, in an even number of batches.

        Never a function of the number of workers, so even a fitness that mixes robots repeats.
        """
        robots = max(min(experiment.controller.robots_per_batch, _MAX_BATCH_STEPS // experiment.trial.steps), 1)
        if genomes == 1:
            return 1, min(robots, max(-(-trials // 16) * 8, 8))
        pairs = -(-genomes // (2 * max(robots // trials, 1)))
        return -(-genomes // (2 * pairs)), min(trials, robots)

    def _run_batches(self, experiment: Experiment, work: Work, batches: Sequence[Batch]) -> list[Columns]:
        return self._workers.map(partial(_run_batch, experiment, work), batches)

    def close(self) -> None:
        self._workers.close()


def _run_batch(experiment: Experiment, work: Work, genomes: Genomes, trials: Sequence[Trial]) -> Columns:
    controllers = experiment.controller.build(experiment.genotype.brains(genomes), trials, experiment.chip)
    return work(experiment, controllers, genomes, trials)


def _by_genome(columns: Columns, genomes: int) -> Columns:
    return [column.reshape(genomes, -1, *column.shape[1:]) for column in columns]


def _joined(parts: Sequence[Columns], axis: int) -> Columns:
    return [np.concatenate(pieces, axis) for pieces in zip(*parts, strict=True)]

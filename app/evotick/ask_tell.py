"""Our evaluation for other people's searches, and our searches for other people's evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evotick_evolution.config import Overrides
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation import evaluator
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.scores import best_first
from evotick_evolution.evaluation.streams import breeding_stream
from evotick_evolution.kinds.base import Genomes, stacked
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.loading import TaskOrFile, load_experiment
from evotick_evolution.runs.own_fitness import name_of, task_of
from evotick_evolution.searches.generational import Generational
from evotick_evolution.tasks.base import one_each
from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError


@dataclass(frozen=True)
class Evaluation:
    fitness: Floats
    """Shape (genomes, trials)."""
    measures: Floats
    """Shape (genomes, trials, measures)."""
    score: Floats
    """Each genome's trials, averaged as the task does. Higher is better."""


class Evaluator:
    """Scores rows of `size` real numbers. Weights are clipped to their range, and a bit is 1 if positive.

    A measure is written like a fitness function. Use it in a `with` block, or `close` it.
    """

    def __init__(
        self,
        task: TaskOrFile = "avoid",
        *,
        settings: Overrides = (),
        fitness: FitnessFunction | None = None,
        measures: Sequence[FitnessFunction] = (),
        workers: int | None = None,
    ) -> None:
        experiment = load_experiment(task, settings, name_of(fitness))
        goal = replace(
            task_of(experiment, fitness),
            name="",
            measures={str(n): partial(one_each, f) for n, f in enumerate(measures)},
        )
        goal = replace(goal, reached=None, shaped=None, reads_only_ir=goal.reads_only_ir and not measures)
        self.experiment = goal.prepare(experiment)
        self.size = len(self.experiment.kind.paper_initial(np.random.default_rng(0)))
        self._evaluate, self._calls = evaluator.Evaluator(self.experiment, goal, LocalBackend(workers)), 0

    def __call__(self, genomes: ArrayLike, trial_set: int | None = None) -> Evaluation:
        """All the genomes meet the same trials: new ones on each call, or the set with this number."""
        self._calls += 1
        scores = replace(self._evaluate, generation=self._calls if trial_set is None else trial_set)(
            self._decoded(genomes)
        )
        measures = np.reshape([scores[name] for name in self._evaluate.task.measures], (-1, *scores.fitness.shape))
        return Evaluation(scores.fitness, np.moveaxis(measures, 0, -1), scores.score)

    def champion(self, genome: ArrayLike) -> Champion:
        """To save, evaluate, run or export."""
        return Champion(self.experiment, self._decoded(genome)[0])

    def close(self) -> None:
        """End its worker processes."""
        self._evaluate.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _decoded(self, genomes: ArrayLike) -> Genomes:
        rows = np.atleast_2d(np.asarray(genomes, np.float64))
        if rows.shape[1:] != (self.size,) or not len(rows) or not np.isfinite(rows).all():
            raise InputError(f"genomes must be rows of {self.size} finite numbers; these have shape {rows.shape}")
        return self.experiment.kind.from_floats(rows)


class AskTell:
    """The search that the settings name, one generation at a time. An `Evaluator` takes its genomes as they are."""

    def __init__(self, task: TaskOrFile = "avoid", *, settings: Overrides = ()) -> None:
        self._experiment = load_experiment(task, settings)
        self._experiment.search.check_size(self._experiment.kind)
        if not isinstance(search := self._experiment.search, Generational):
            raise InputError(
                "only a search that breeds whole generations can be asked and told; choose default or paper"
            )
        self._search, self.generation = search, 0
        self.ranked: Genomes | None = None
        """The last generation that was told, best first."""
        self._asked: Genomes | None = None

    def ask(self) -> Genomes:
        """The same genomes until `tell` is called."""
        if self._asked is None:
            stream = breeding_stream(self._experiment.seed, self.generation + 1)
            self._asked = stacked(
                self._search.breed(self._experiment.kind, [] if self.ranked is None else self.ranked, stream)
            )
        return self._asked.copy()

    def tell(self, scores: ArrayLike) -> None:
        """One for each genome asked for. Higher is better, and what is not finite ranks last."""
        values = np.asarray(scores, np.float64)
        if self._asked is None or values.shape != (len(self._asked),):
            raise InputError("`tell` takes one score for each genome of the last `ask`")
        self.ranked = stacked([self._asked[n] for n in best_first(np.where(np.isfinite(values), values, np.nan))])
        self._asked, self.generation = None, self.generation + 1

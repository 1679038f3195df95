"""The generation loop. All its randomness is keyed by seed and generation, so it resumes exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from evotick_evolution.benches import Bench
from evotick_evolution.experiment import Experiment
from evotick_evolution.judging import Record, race, record_of
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.rollout import answer_patterns, score_trials
from evotick_evolution.scores import Scores, best_first, rank_weighted
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

_TRIALS_PER_EVALUATION = 6
_HARD_TRIALS_KEPT = 12


class Purpose(IntEnum):
    """Keeps the random streams of one seed apart."""

    BREEDING = 0
    TRAINING = 1
    HEAT = 2
    CHECK = 3
    EVALUATION = 4


class Generation(NamedTuple):
    generation: int
    evaluations: int
    stage: str
    best: float | None
    mean: float | None
    invalid: int
    """Genomes whose score was not a finite number."""


@dataclass(frozen=True)
class Progress:
    """All that a run remembers between generations."""

    ranked: Genomes | None = None
    generation: int = 0
    evaluations: float = 0.0
    hard_trials: Sequence[Trial] = ()
    rejected: Genome | None = None
    champion: Genome | None = None
    """The latest genome to pass the success check."""
    record: Record | None = None


def fresh_trials(seed: int, purpose: Purpose, generation: int, count: int) -> list[Trial]:
    return [Trial((seed, int(purpose), generation, index)) for index in range(count)]


def evaluations_in(trials: int) -> float:
    return max(trials / _TRIALS_PER_EVALUATION, 1.0)


class Evolution:
    def __init__(self, experiment: Experiment, task: Task, bench: Bench) -> None:
        self._experiment, self._task, self._bench = experiment, task, bench
        self._tactics = experiment.search.tactics()

    def score(self, genomes: Genomes, trials: Sequence[Trial]) -> Scores:
        work = partial(score_trials, self._experiment, self._task.fitness)
        return Scores._make(self._bench.run(work, genomes, trials))

    def advance(self, last: Progress) -> tuple[Progress, Generation]:
        experiment, generation = self._experiment, last.generation + 1
        stream = Trial((experiment.seed, Purpose.BREEDING, generation)).stream()
        search, kind = experiment.search, experiment.controller
        genomes = (
            search.first(kind, stream) if last.ranked is None else search.breed(kind, last.ranked, stream)
        )
        progress = replace(last, generation=generation)
        if self._task.warm_up and generation <= self._tactics.warm_up_generations:
            work = partial(answer_patterns, float(experiment.trial.step_s))
            (commands,) = self._bench.run(work, genomes, list(self._task.warm_up.patterns))
            stage, fitness = "warm-up", self._task.warm_up.score(commands)
            ranked = genomes[best_first(fitness)]
            progress = replace(progress, ranked=ranked, evaluations=last.evaluations + len(genomes))
        else:
            stage, (progress, fitness) = "task", self._try_on_robots(progress, genomes)
        return progress, _summary(progress, stage, fitness)

    def _try_on_robots(self, progress: Progress, genomes: Genomes) -> tuple[Progress, Floats]:
        trials = self._training_trials(progress)
        scores = self.score(genomes, trials)
        fitness = rank_weighted(scores.fitness)
        shaped = self._task.shaped if self._tactics.shaped else None
        order = best_first(rank_weighted(shaped(scores)) if shaped else fitness)
        evaluations = progress.evaluations + len(genomes) * evaluations_in(len(trials))
        progress = replace(progress, ranked=genomes[order], evaluations=evaluations)
        flawless = msgspec.structs.replace(self._experiment.success, crashes=0)
        best = genomes[order[0]]
        is_new = not any(np.array_equal(best, seen) for seen in (progress.rejected, progress.champion))
        if is_new and record_of(scores.of(order[0]), len(trials)).meets(flawless):
            progress = self._judge(progress, best)
        return progress, fitness

    def _training_trials(self, progress: Progress) -> list[Trial]:
        count = self._experiment.trial.count
        hard = list(progress.hard_trials)
        repeats = min(self._tactics.hard_trials, len(hard), count // 2)
        fresh = fresh_trials(self._experiment.seed, Purpose.TRAINING, progress.generation, count - repeats)
        if self._tactics.spread_headings:
            fresh = [Trial(trial.key, sector, len(fresh)) for sector, trial in enumerate(fresh)]
        return fresh + hard[len(hard) - repeats :]

    def _judge(self, progress: Progress, candidate: Genome) -> Progress:
        experiment, bar = self._experiment, self._experiment.success
        heat = (Purpose.HEAT, self._tactics.heat_sets, msgspec.structs.replace(bar, crashes=0))
        for purpose, sets, needed in (heat, (Purpose.CHECK, bar.sets, bar)):
            if not sets:
                continue
            trials = fresh_trials(
                experiment.seed, purpose, progress.generation, sets * experiment.trial.count
            )
            record, crashed_in = race(experiment, partial(self.score, candidate[None]), trials, needed)
            progress = replace(progress, evaluations=progress.evaluations + evaluations_in(record.trials))
            if not record.meets(needed):
                hard_trials = [*progress.hard_trials, *crashed_in][-_HARD_TRIALS_KEPT:]
                return replace(progress, rejected=candidate, hard_trials=hard_trials)
        return replace(progress, champion=candidate, record=record)


def _summary(progress: Progress, stage: str, fitness: Floats) -> Generation:
    valid = fitness[np.isfinite(fitness)]
    invalid = len(fitness) - len(valid)
    if invalid:
        log.warning("scores that are not finite rank last", generation=progress.generation, genomes=invalid)
    best, mean = (float(valid.max()), float(valid.mean())) if len(valid) else (None, None)
    return Generation(progress.generation, round(progress.evaluations), stage, best, mean, invalid)

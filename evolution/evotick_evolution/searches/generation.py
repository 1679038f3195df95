"""One generation. All its randomness is keyed by seed and generation, so a run resumes exactly."""

from dataclasses import replace

import numpy as np

from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores, best_first
from evotick_evolution.evaluation.summary import is_promising, record_of
from evotick_evolution.evaluation.validation import Score, validate
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.racing import Ranking
from evotick_evolution.searches.state import Generation, Progress, StreamId, evaluations_in, fresh_trials
from evotick_evolution.tasks.base import Pretraining, Task
from evotick_runtime.arrays import Floats
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

_HARD_TRIALS_KEPT = 12
_REJUDGE_EVERY = 25
"""Generations between checks, in a run that goes on after its success."""


def breeding_stream(experiment: Experiment, generation: int, species: int = 0) -> np.random.Generator:
    return Trial((experiment.seed, StreamId.BREEDING, generation, species)).stream()


def bred(experiment: Experiment, ranked: Genomes | None, generation: int, species: int = 0) -> Genomes:
    stream = breeding_stream(experiment, generation, species)
    search, genotype = experiment.search, experiment.genotype
    return search.first(genotype, stream) if ranked is None else search.breed(genotype, ranked, stream)


def player_of(task: Task, backend: Backend, genome: Genome) -> Score:
    return lambda experiment, trials: Evaluator(experiment, task, backend)(genome[None], trials)


class Evolution:
    def __init__(
        self, experiment: Experiment, task: Task, backend: Backend, species: int = 0, is_warm: bool = False
    ) -> None:
        """`is_warm` if the run starts from a population that has had this warm-up."""
        self._experiment, self._task, self._backend, self._species = experiment, task, backend, species
        self._is_warm = is_warm
        self._warm_up = task.pretraining if task.pretraining and task.pretraining.suits(experiment) else None
        self._tactics = experiment.search.tactics()
        self.score = Evaluator(experiment, task, backend)
        self._ranking = Ranking(experiment, self.score)

    def advance(self, last: Progress) -> tuple[Progress, Generation]:
        progress = replace(last, generation=last.generation + 1)
        genomes = bred(self._experiment, last.ranked, progress.generation, self._species)
        if self._warm_up and not self._is_warm and progress.generation <= self._tactics.warm_up_generations:
            stage, (progress, fitness) = "warm-up", self._ranked_by_warm_up(progress, self._warm_up, genomes)
        else:
            stage, (progress, fitness) = "task", self._try_on_task(progress, genomes)
        return progress, self._summary(progress, stage, fitness)

    def _ranked_by_warm_up(self, progress: Progress, warm_up: Pretraining, genomes: Genomes) -> tuple[Progress, Floats]:
        fitness = self._warm_up_scores(warm_up, genomes)
        ranked = genomes[best_first(self._ranking.merit(genomes, fitness))]
        return replace(progress, ranked=ranked, evaluations=progress.evaluations + len(genomes)), fitness

    def _warm_up_scores(self, warm_up: Pretraining, genomes: Genomes) -> Floats:
        return warm_up.score(self._experiment, self.score.probe(warm_up.probe(self._experiment), genomes))

    def _try_on_task(self, progress: Progress, genomes: Genomes) -> tuple[Progress, Floats]:
        scores = self.score(genomes, self._training_trials(progress))
        standing = self._ranking.first_round(genomes, scores, progress.generation)
        if self._tactics.finalists:
            standing = self._ranking.finals(genomes, standing, progress)
        order, fitness, best_scores = standing.order, standing.fitness, standing.best_scores
        progress = replace(
            progress,
            ranked=genomes[order],
            evaluations=progress.evaluations + standing.evaluations,
            hard_trials=standing.hard_trials or progress.hard_trials,
        )
        return self._consider(progress, genomes[order[0]], best_scores), fitness

    def _consider(self, progress: Progress, best: Genome, scores: Scores) -> Progress:
        """Judge a genome if these scores promise success."""
        experiment, judged = self._experiment, (progress.rejected, progress.champion)
        is_new = not any(seen is not None and np.array_equal(best, seen) for seen in judged)
        is_due = progress.champion is None or progress.generation % _REJUDGE_EVERY == 0
        is_worth_it = is_promising(record_of(scores, experiment.trial), experiment.success, experiment.trial.count)
        return self._judge(progress, best) if is_new and is_due and is_worth_it else progress

    def _training_trials(self, progress: Progress) -> list[Trial]:
        count = self._experiment.trial.count
        hard = list(progress.hard_trials)
        repeats = min(self._tactics.hard_trials, len(hard), count // 2)
        fresh = fresh_trials(self._experiment.seed, StreamId.TRAINING, progress.generation, count - repeats)
        if self._tactics.spread_headings:
            fresh = [Trial(trial.key, sector, len(fresh)) for sector, trial in enumerate(fresh)]
        return fresh + hard[len(hard) - repeats :]

    def _judge(self, progress: Progress, candidate: Genome) -> Progress:
        verdict = validate(self._experiment, player_of(self._task, self._backend, candidate), progress.generation)
        progress = replace(progress, evaluations=progress.evaluations + evaluations_in(verdict.trials))
        if verdict.passed:
            return replace(progress, champion=candidate)
        hard_trials = [*progress.hard_trials, *verdict.failed][-_HARD_TRIALS_KEPT:]
        return replace(progress, rejected=candidate, hard_trials=hard_trials)

    def _summary(self, progress: Progress, stage: str, fitness: Floats) -> Generation:
        valid = fitness[np.isfinite(fitness)]
        invalid = len(fitness) - len(valid)
        if invalid:
            log.warning("scores that are not finite rank last", generation=progress.generation, genomes=invalid)
        best, mean = (float(valid.max()), float(valid.mean())) if len(valid) else (None, None)
        assert progress.ranked is not None
        traits = self._experiment.controller.traits(self._experiment.genotype.brains(progress.ranked))
        return Generation(progress.generation, round(progress.evaluations), stage, best, mean, invalid, dict(traits))

"""One generation. All its randomness is keyed by seed and generation, so a run resumes exactly."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evotick_evolution.benches import Bench
from evotick_evolution.experiment import Experiment
from evotick_evolution.judging import race, record_of, with_margin
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.progress import Generation, Progress, Purpose, evaluations_in, fresh_trials
from evotick_evolution.scores import Scores, averaged, best_first
from evotick_evolution.scoring import score, warm_up_scores
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

_HARD_TRIALS_KEPT = 12
_KNOWN_WITHIN = 0.05


def bred(experiment: Experiment, ranked: Genomes | None, generation: int, species: int = 0) -> Genomes:
    stream = Trial((experiment.seed, Purpose.BREEDING, generation, species)).stream()
    search, genotype = experiment.search, experiment.genotype
    return search.first(genotype, stream) if ranked is None else search.breed(genotype, ranked, stream)


class Evolution:
    def __init__(self, experiment: Experiment, task: Task, bench: Bench, species: int = 0) -> None:
        self._experiment, self._task, self._bench, self._species = experiment, task, bench, species
        self._tactics = experiment.search.tactics()
        self._average = "mean" if self._tactics.by_mean else experiment.trial.average
        self.score = partial(score, experiment, task, bench)

    def advance(self, last: Progress) -> tuple[Progress, Generation]:
        experiment, warm_up = self._experiment, self._task.warm_up
        progress = replace(last, generation=last.generation + 1)
        genomes = bred(experiment, last.ranked, progress.generation, self._species)
        if warm_up and warm_up.suits(experiment) and progress.generation <= self._tactics.warm_up_generations:
            stage, fitness = "warm-up", warm_up_scores(experiment, warm_up, self._bench, genomes)
            progress = replace(
                progress,
                ranked=genomes[best_first(self._merit(genomes, fitness))],
                evaluations=last.evaluations + len(genomes),
            )
        else:
            stage, (progress, fitness) = "task", self._try_on_task(progress, genomes)
        return progress, self._summary(progress, stage, fitness)

    def _try_on_task(self, progress: Progress, genomes: Genomes) -> tuple[Progress, Floats]:
        experiment = self._experiment
        scores = self.score(genomes, self._training_trials(progress))
        fitness, results, evaluations = self._until_known(progress, genomes, scores)
        order = best_first(self._merit(genomes, results))
        progress, best_scores = (
            replace(progress, evaluations=progress.evaluations + evaluations),
            scores.of(order[0]),
        )
        if self._tactics.finalists:
            progress, order, best_scores = self._hold_finals(progress, genomes, order, results)
        progress = replace(progress, ranked=genomes[order])
        best, judged = genomes[order[0]], (progress.rejected, progress.champion)
        is_new = not any(seen is not None and np.array_equal(best, seen) for seen in judged)
        if is_new and record_of(best_scores, experiment.trial).meets(with_margin(experiment.success)):
            progress = self._judge(progress, best)
        return progress, fitness

    def _hold_finals(
        self, progress: Progress, genomes: Genomes, order: Indices, results: Floats
    ) -> tuple[Progress, Indices, Scores]:
        """Each round has half as many genomes and twice the trials. The last generation's best is in them all."""
        experiment, tactics = self._experiment, self._tactics
        holders = (
            np.flatnonzero((genomes == progress.ranked[0]).all(axis=1))[-1:]
            if progress.ranked is not None
            else []
        )
        # A child that scored exactly as the holder did has not changed in any way that matters.
        order = order[np.argsort(np.isin(results[order], results[holders]), kind="stable")]
        size, count = min(tactics.finalists, len(genomes)), tactics.final_sets * experiment.trial.count
        trials = fresh_trials(
            experiment.seed, Purpose.FINAL, progress.generation, count * 2**tactics.final_rounds
        )
        totals, evaluations = np.zeros(len(genomes)), progress.evaluations
        for _ in range(tactics.final_rounds):
            order = np.concatenate([holders, order[~np.isin(order, holders)]]).astype(np.int64)
            chosen, played, trials = order[:size], trials[:count], trials[count:]
            scores = self.score(genomes[chosen], played)
            totals[chosen] += count * self._merit(
                genomes[chosen], averaged(self._ranked_by(scores), self._average)
            )
            places = best_first(totals[chosen][::-1])  # Reversed, so that the holder loses a tie.
            order[:size], best = chosen[::-1][places], scores.of(size - 1 - places[0])
            evaluations += size * evaluations_in(count)
            size, count = max(-(-size // 2), 2), 2 * count
        worst = [
            played[index] for index in best_first(-self._ranked_by(best)[0])[: tactics.hard_trials].tolist()
        ]
        return replace(progress, evaluations=evaluations, hard_trials=worst), order, best

    def _merit(self, genomes: Genomes, scores: Floats) -> Floats:
        experiment = self._experiment
        if not experiment.search.parsimony:
            return scores
        sizes = np.array([experiment.controller.size(brain) for brain in experiment.genotype.brains(genomes)])
        return np.asarray(scores - np.abs(scores) * experiment.search.parsimony * sizes)

    def _until_known(
        self, progress: Progress, genomes: Genomes, scores: Scores
    ) -> tuple[Floats, Floats, float]:
        """Garvie et al., section 7. Return each genome's fitness and the score to rank it by, and the evaluations used."""
        settings = self._experiment.trial
        table = np.stack([scores.fitness, self._ranked_by(scores)])
        results, counts = self._averages(table), np.full(len(genomes), settings.count)
        unsure = np.arange(len(genomes))
        trials = fresh_trials(
            self._experiment.seed, Purpose.TRAINING, progress.generation, settings.max_count
        )
        for trial in trials[settings.count :]:
            doubtful = _in_doubt(table[0])
            unsure, table = unsure[doubtful], table[:, doubtful]
            if not len(unsure):
                break
            more = self.score(genomes[unsure], [trial])
            table = np.concatenate([table, [more.fitness, self._ranked_by(more)]], axis=2)
            results[:, unsure], counts[unsure] = self._averages(table), table.shape[2]
        return results[0], results[1], sum(map(evaluations_in, counts.tolist()))

    def _ranked_by(self, scores: Scores) -> Floats:
        return scores.shaped if self._tactics.shaped else scores.fitness

    def _averages(self, table: Floats) -> Floats:
        return np.stack(
            [averaged(table[0], self._experiment.trial.average), averaged(table[1], self._average)]
        )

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
        heat = (Purpose.HEAT, self._tactics.heat_sets, with_margin(bar))
        for purpose, sets, needed in (heat, (Purpose.CHECK, bar.sets, bar)):
            if not sets:
                continue
            trials = fresh_trials(
                experiment.seed, purpose, progress.generation, sets * experiment.trial.count
            )
            record, failed = race(experiment, partial(self.score, candidate[None]), trials, needed)
            progress = replace(progress, evaluations=progress.evaluations + evaluations_in(record.trials))
            if not record.meets(needed):
                hard_trials: Sequence[Trial] = [*progress.hard_trials, *failed][-_HARD_TRIALS_KEPT:]
                return replace(progress, rejected=candidate, hard_trials=hard_trials)
        return replace(progress, champion=candidate, record=record)

    def _summary(self, progress: Progress, stage: str, fitness: Floats) -> Generation:
        valid = fitness[np.isfinite(fitness)]
        invalid = len(fitness) - len(valid)
        if invalid:
            log.warning(
                "scores that are not finite rank last", generation=progress.generation, genomes=invalid
            )
        best, mean = (float(valid.max()), float(valid.mean())) if len(valid) else (None, None)
        assert progress.ranked is not None
        traits = self._experiment.controller.traits(self._experiment.genotype.brains(progress.ranked))
        return Generation(
            progress.generation, round(progress.evaluations), stage, best, mean, invalid, dict(traits)
        )


def _in_doubt(trial_scores: Floats) -> np.ndarray:
    """Whether the 95% confidence interval of each genome's mean reaches further than it may."""
    from scipy.special import stdtrit

    count = trial_scores.shape[1]
    if count < 2:
        return np.ones(len(trial_scores), np.bool_)
    reach = stdtrit(count - 1, 0.975) * trial_scores.std(axis=1, ddof=1) / np.sqrt(count)
    return np.asarray(reach > _KNOWN_WITHIN * np.abs(trial_scores.mean(axis=1)))

"""Put a generation in order, with more trials where luck would decide."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evotick_evolution.evaluation.scores import Scores, averaged, best_first
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.state import Progress, StreamId, evaluations_in, fresh_trials
from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_sims.trials import Trial

_KNOWN_WITHIN = 0.05


class Standing(NamedTuple):
    order: Indices
    fitness: Floats
    results: Floats
    """What the first round ranked by: the fitness, or the task's shaped score."""
    best_scores: Scores
    evaluations: float
    hard_trials: Sequence[Trial] = ()


class Ranking:
    def __init__(self, experiment: Experiment, score: Callable[[Genomes, Sequence[Trial]], Scores]) -> None:
        self._experiment, self._score, self._tactics = experiment, score, experiment.search.tactics()
        self._average = "mean" if self._tactics.by_mean else experiment.trial.average

    def merit(self, genomes: Genomes, scores: Floats) -> Floats:
        experiment = self._experiment
        if not experiment.search.parsimony:
            return scores
        sizes = np.array([experiment.controller.size(brain) for brain in experiment.genotype.brains(genomes)])
        return np.asarray(scores - np.abs(scores) * experiment.search.parsimony * sizes)

    def first_round(self, genomes: Genomes, scores: Scores, generation: int) -> Standing:
        """Add trials while a genome's mean is in doubt, up to `max_count` (Garvie et al., section 7)."""
        settings = self._experiment.trial
        table = np.stack([scores.fitness, self._ranked_by(scores)])
        results, counts = self._averages(table), np.full(len(genomes), settings.count)
        unsure = np.arange(len(genomes))
        trials = fresh_trials(self._experiment.seed, StreamId.TRAINING, generation, settings.max_count)
        for trial in trials[settings.count :]:
            doubtful = _in_doubt(table[0])
            unsure, table = unsure[doubtful], table[:, doubtful]
            if not len(unsure):
                break
            more = self._score(genomes[unsure], [trial])
            table = np.concatenate([table, [more.fitness, self._ranked_by(more)]], axis=2)
            results[:, unsure], counts[unsure] = self._averages(table), table.shape[2]
        order, evaluations = (
            best_first(self.merit(genomes, results[1])),
            sum(map(evaluations_in, counts.tolist())),
        )
        return Standing(order, results[0], results[1], scores.of(order[0]), evaluations)

    def finals(self, genomes: Genomes, first: Standing, last: Progress) -> Standing:
        """Each round has half as many genomes and twice the trials. The last generation's best is in them all."""
        tactics, totals, evaluations = self._tactics, np.zeros(len(genomes)), first.evaluations
        holder = np.flatnonzero([] if last.ranked is None else (genomes == last.ranked[0]).all(axis=1))[-1:]
        # A child that scored exactly as the holder did has not changed in any way that matters.
        order = first.order[np.argsort(np.isin(first.results[first.order], first.results[holder]), kind="stable")]
        size, count = min(tactics.finalists, len(genomes)), tactics.final_sets * self._experiment.trial.count
        trials = fresh_trials(self._experiment.seed, StreamId.RACING, last.generation, count * 2**tactics.final_rounds)
        for _ in range(tactics.final_rounds):
            order = np.concatenate([holder, order[~np.isin(order, holder)]])
            chosen, played, trials = order[:size], trials[:count], trials[count:]
            scores = self._score(genomes[chosen], played)
            totals[chosen] += count * self.merit(genomes[chosen], averaged(self._ranked_by(scores), self._average))
            places = best_first(totals[chosen][::-1])  # Reversed, so that the holder loses a tie.
            order[:size], best = chosen[::-1][places], scores.of(size - 1 - places[0])
            evaluations += size * evaluations_in(count)
            size, count = min(max(-(-size // 2), 2), size), 2 * count
        worst = [played[index] for index in best_first(-self._ranked_by(best)[0])[: tactics.hard_trials].tolist()]
        return first._replace(order=order, best_scores=best, evaluations=evaluations, hard_trials=worst)

    def _ranked_by(self, scores: Scores) -> Floats:
        return scores.shaped if self._tactics.shaped else scores.fitness

    def _averages(self, table: Floats) -> Floats:
        return np.stack([averaged(table[0], self._experiment.trial.average), averaged(table[1], self._average)])


def _in_doubt(trial_scores: Floats) -> Flags:
    """Whether the 95% confidence interval of each genome's mean reaches further than it may."""
    from scipy.special import stdtrit

    count = trial_scores.shape[1]
    if count < 2:
        return np.ones(len(trial_scores), np.bool_)
    reach = stdtrit(count - 1, 0.975) * trial_scores.std(axis=1, ddof=1) / np.sqrt(count)
    return np.asarray(reach > _KNOWN_WITHIN * np.abs(trial_scores.mean(axis=1)))

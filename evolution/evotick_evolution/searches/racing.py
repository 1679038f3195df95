"""Put a generation in order, with more trials where luck would decide."""

from collections.abc import Sequence

import numpy as np

from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import averaged, best_first
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_sims.trials import Trial

_KNOWN_WITHIN = 0.05


def parsimonious(kind: Kind, genomes: Genomes, scores: Floats, parsimony: float) -> Floats:
    """score - |score| * parsimony * size."""
    return scores - np.abs(scores) * parsimony * np.array([*map(kind.size, genomes)]) if parsimony else scores


class Race:
    """Ranks by `measure`, with its trials weighed by `average` or else as the task does."""

    def __init__(
        self, evaluate: Evaluator, genomes: list[Genome], parsimony: float, measure: str = "fitness", average: str = ""
    ) -> None:
        self._evaluate, self._genomes, self._parsimony, self._measure = evaluate, genomes, parsimony, measure
        self._settings = evaluate.scenario.trial
        self._average = average or self._settings.average

    def ranked(self) -> list[Genome]:
        return self._pick(self._order)

    def first_round(self, trials: Sequence[Trial]) -> None:
        """Add trials while a genome's mean is in doubt, up to `max_count` (Garvie et al., section 7)."""
        scores, unsure = self._evaluate(self._genomes, trials), np.arange(len(self._genomes))
        table = np.stack([scores.fitness, scores[self._measure]])
        self.fitness, self._results = self._averages(table)
        for trial in self._evaluate.trials(self._settings.max_count)[len(trials) :]:
            doubtful = _in_doubt(table[0])
            unsure, table = unsure[doubtful], table[:, doubtful]
            if not len(unsure):
                break
            more = self._evaluate(self._pick(unsure), [trial], after=table.shape[2])
            table = np.concatenate([table, [more.fitness, more[self._measure]]], axis=2)
            self.fitness[unsure], self._results[unsure] = self._averages(table)
        self._order = best_first(self._merit(self._genomes, self._results))
        self.best_scores = scores.of(self._order[0])

    def successive_halving(self, incumbent: Sequence[Genome], size: int, sets: int, rounds: int) -> list[Trial]:
        """Each round has half as many genomes and twice the trials (Karnin, Koren and Somekh, 2013).

        The last generation's best, if there is one, is in them all. Return the winner's last trials, worst first.
        """
        dump, totals = self._evaluate.kind.dump, np.zeros(len(self._genomes))
        known = [*map(dump, incumbent)]
        incumbent_place = np.array(
            next(([n] for n in reversed(range(len(totals))) if dump(self._genomes[n]) in known), []), np.int64
        )
        # A child that scored exactly as the incumbent did has not changed in any way that matters.
        order = self._order[
            np.argsort(np.isin(self._results[self._order], self._results[incumbent_place]), kind="stable")
        ]
        size, count = min(size, len(order)), sets * self._settings.count
        trials = self._evaluate.trials(count * 2**rounds, StreamId.RACING)
        for _ in range(rounds):
            order = np.concatenate([incumbent_place, order[~np.isin(order, incumbent_place)]])
            chosen, played, trials = order[:size], trials[:count], trials[count:]
            scores = self._evaluate(self._pick(chosen), played)
            totals[chosen] += count * self._merit(self._pick(chosen), averaged(scores[self._measure], self._average))
            places = best_first(totals[chosen][::-1])  # Reversed, so that the incumbent loses a tie.
            order[:size], self.best_scores = chosen[::-1][places], scores.of(size - 1 - places[0])
            size, count = min(max(-(-size // 2), 2), size), 2 * count
        self._order = order
        return [played[index] for index in best_first(-self.best_scores[self._measure][0]).tolist()]

    def _pick(self, places: Indices) -> list[Genome]:
        return [self._genomes[place] for place in places]

    def _merit(self, genomes: Genomes, scores: Floats) -> Floats:
        return parsimonious(self._evaluate.kind, genomes, scores, self._parsimony)

    def _averages(self, table: Floats) -> tuple[Floats, Floats]:
        return averaged(table[0], self._settings.average), averaged(table[1], self._average)


def _in_doubt(trial_scores: Floats) -> Flags:
    """Whether the 95% confidence interval of each genome's mean reaches further than it may."""
    from scipy.special import stdtrit

    count = trial_scores.shape[1]
    if count < 2:
        return np.ones(len(trial_scores), np.bool_)
    reach = stdtrit(count - 1, 0.975) * trial_scores.std(axis=1, ddof=1) / np.sqrt(count)
    return np.asarray(reach > _KNOWN_WITHIN * np.abs(trial_scores.mean(axis=1)))

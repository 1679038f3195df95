"""Decide whether a genome has solved the task, on trials that the search never saw."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from evotick_evolution.experiment import Experiment, Success, TrialSettings
from evotick_evolution.scores import Scores, mean_over_sets
from evotick_runtime.arrays import Floats
from evotick_sims.trials import Trial

_ROUND_TRIALS = 48


class Record(NamedTuple):
    """One genome's results over some trials."""

    fitness: float
    reached: float
    crashes: int
    squares: float
    trials: int

    def meets(self, bar: Success) -> bool:
        fit = bar.is_set and self.fitness >= (-np.inf if bar.fitness is None else bar.fitness)
        safe = bar.crashes is None or self.crashes <= bar.crashes
        return fit and safe and self.reached >= bar.reached and self.squares >= bar.squares


def record_of(scores: Scores, trial: TrialSettings) -> Record:
    fitness = mean_over_sets(scores.fitness[0], trial.count, trial.average)
    means = float(scores.reached.mean()), float(scores.squares.mean())
    return Record(fitness, means[0], int(scores.crashed.sum()), means[1], scores.fitness.size)


def with_margin(bar: Success) -> Success:
    """A higher bar, so that whatever clears it is unlikely to owe the real one to luck."""
    reached = bar.reached and (bar.reached + 1) / 2
    return structs.replace(bar, reached=reached, crashes=None if bar.crashes is None else 0)


def trials_passed(scores: Scores, bar: Success) -> Floats:
    """How far each trial succeeded on its own: it reached the task's goal, or else met the bar."""
    if bar.reached:
        return scores.reached
    good = scores.fitness >= (-np.inf if bar.fitness is None else bar.fitness)
    return (good & ~(scores.crashed & (bar.crashes is not None)) & (scores.squares >= bar.squares)) * 1.0


def race(
    experiment: Experiment, score: Callable[[Sequence[Trial]], Scores], trials: Sequence[Trial], bar: Success
) -> tuple[Record, list[Trial]]:
    """Run the trials in rounds, and give up once the genome is behind. Also return those that it failed."""
    set_size = experiment.trial.count
    round_size = max(_ROUND_TRIALS // set_size, 1) * set_size
    rounds: list[Scores] = []
    for first in range(0, len(trials), round_size):
        rounds.append(score(trials[first : first + round_size]))
        so_far = Scores._make(np.concatenate(columns, axis=1) for columns in zip(*rounds, strict=True))
        record = record_of(so_far, experiment.trial)
        if not record.meets(bar):
            break
    failed = so_far.reached[0] < 1 if bar.reached else so_far.crashed[0]
    return record, [trials[index] for index in np.flatnonzero(failed).tolist()]

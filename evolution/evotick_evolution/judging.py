"""Decide whether a genome has solved the task, on trials that the search never saw."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evotick_evolution.experiment import Experiment, Success
from evotick_evolution.scores import Scores, mean_over_sets
from evotick_runtime.arrays import Flags
from evotick_sims.trials import Trial

_ROUND_TRIALS = 48


class Record(NamedTuple):
    """One genome's results over some trials."""

    fitness: float
    crashes: int
    squares: float
    trials: int

    def meets(self, bar: Success) -> bool:
        good = bar.fitness is not None and self.fitness >= bar.fitness
        return good and self.crashes <= bar.crashes and self.squares >= bar.squares


def record_of(scores: Scores, set_size: int) -> Record:
    fitness = mean_over_sets(scores.fitness[0], set_size)
    return Record(fitness, int(scores.crashed.sum()), float(scores.squares.mean()), scores.fitness.size)


def trials_passed(scores: Scores, bar: Success) -> Flags:
    """Which trials would meet the bar on their own."""
    good = scores.fitness >= (-np.inf if bar.fitness is None else bar.fitness)
    return good & ~scores.crashed & (scores.squares >= bar.squares)


def race(
    experiment: Experiment, score: Callable[[Sequence[Trial]], Scores], trials: Sequence[Trial], bar: Success
) -> tuple[Record, list[Trial]]:
    """Run the trials in rounds, and give up once the genome is behind. Also return those that it crashed in."""
    set_size = experiment.trial.count
    round_size = max(_ROUND_TRIALS // set_size, 1) * set_size
    rounds: list[Scores] = []
    for first in range(0, len(trials), round_size):
        rounds.append(score(trials[first : first + round_size]))
        so_far = Scores._make(np.concatenate(columns, axis=1) for columns in zip(*rounds, strict=True))
        record = record_of(so_far, set_size)
        if not record.meets(bar):
            break
    return record, [trials[index] for index in np.flatnonzero(so_far.crashed[0])]

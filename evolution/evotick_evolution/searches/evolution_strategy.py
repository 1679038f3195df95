"""The default search: an elitist evolution strategy, or the tuning of one genome."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import Genomes
from evotick_evolution.kinds.filters import Genotype
from evotick_evolution.searches.base import Population, Search, Tactics

Count = Annotated[int, Meta(ge=0, le=10_000)]


class Strategy(Search, frozen=True, tag="default"):
    """The best few are scored again, beside their varied children."""

    population: Population = 12
    parents: Annotated[int, Meta(ge=1)] = 2
    parsimony: Annotated[float, Meta(ge=0, le=1)] = 0.002
    warm_up_generations: Count = 8
    shaped: bool = True
    hard_trials: Count = 3
    heat_sets: Count = 16
    by_mean: bool = False
    finalists: Count = 0
    final_sets: Annotated[int, Meta(ge=1, le=1000)] = 2
    final_rounds: Annotated[int, Meta(ge=1, le=6)] = 1
    tuning: bool = False
    patience: Count = 0
    shortfall: Annotated[float, Meta(ge=0, le=100)] = 0.15
    practice_generations: Count = 0

    def __post_init__(self) -> None:
        if self.parents >= self.population:
            raise ValueError(f"population must be more than parents, which is {self.parents}")

    def first(self, genotype: Genotype, stream: np.random.Generator) -> Genomes:
        return np.array([genotype.founder(stream) for _ in range(self.population)])

    def breed(self, genotype: Genotype, ranked: Genomes, stream: np.random.Generator) -> Genomes:
        parents = ranked[: self.parents]
        weights = 1 / np.arange(1, len(parents) + 1)
        chosen = stream.choice(len(parents), self.population - len(parents), p=weights / weights.sum())
        # Children come first, so that they win ties and the search drifts across plateaus.
        return np.array([*(genotype.vary(parent, stream) for parent in parents[chosen]), *parents])

    def tactics(self) -> Tactics:
        return Tactics(
            self.warm_up_generations,
            self.shaped,
            True,
            self.hard_trials,
            self.heat_sets,
            self.finalists,
            self.final_sets,
            self.final_rounds,
            self.by_mean,
            self.tuning,
            self.patience,
            self.shortfall,
            self.practice_generations,
        )

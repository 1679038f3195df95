"""The papers' genetic algorithms. Each task's defaults are those of the paper that it comes from."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import Genomes
from evotick_evolution.kinds.filters import Genotype
from evotick_evolution.searches.base import Search

Share = Annotated[float, Meta(ge=0, le=1)]


class PaperGa(Search, frozen=True, tag="paper"):
    """One-point crossover, mutation and one elite, with linear rank selection or with truncation."""

    crossover: Share = 0.6
    truncation: Share = 0.0
    """If not 0, this share of the population leaves equal numbers of children."""

    def first(self, genotype: Genotype, stream: np.random.Generator) -> Genomes:
        return np.array([genotype.random(stream) for _ in range(self.population)])

    def breed(self, genotype: Genotype, ranked: Genomes, stream: np.random.Generator) -> Genomes:
        children = [ranked[0]]
        for mother, father in ranked[self._couples(len(ranked), stream)]:
            cut = stream.integers(1, len(mother)) if stream.random() < self.crossover else len(mother)
            children.append(genotype.mutate(np.concatenate([mother[:cut], father[cut:]]), stream))
        return np.array(children)

    def _couples(self, candidates: int, stream: np.random.Generator) -> np.ndarray:
        if self.truncation:
            mothers = np.arange(1, self.population) % max(round(self.truncation * candidates), 1)
            return np.column_stack([mothers, stream.permutation(mothers)])
        weights = np.arange(candidates, 0, -1)
        return stream.choice(candidates, (self.population - 1, 2), p=weights / weights.sum())

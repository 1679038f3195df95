"""The papers' genetic algorithms. Each task's defaults are those of the paper that it comes from."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.searches.generational import Generational

Share = Annotated[float, Meta(ge=0, le=1)]


class PaperGa(Generational, frozen=True, tag="paper"):
    """One-point crossover, mutation and one elite, with linear rank selection or with truncation.

    Of n genomes, rank selection picks the one in place i with a chance in proportion to n + 1 - i (Baker, 1985).
    """

    crossover: Share = 0.6
    truncation: Share = 0.0
    """If not 0, this share of the population leaves equal numbers of children."""

    def breed(self, kind: Kind, ranked: Genomes, stream: np.random.Generator) -> list[Genome]:
        if not len(ranked):
            return [kind.paper_initial(stream) for _ in range(self.population)]
        children = [ranked[0]]
        for mother, father in self._couples(len(ranked), stream):
            is_crossed = stream.random() < self.crossover
            child = kind.crossover(ranked[mother], ranked[father], stream) if is_crossed else ranked[mother]
            children.append(kind.paper_mutate(child, stream))
        return children

    def _couples(self, candidates: int, stream: np.random.Generator) -> np.ndarray:
        if self.truncation:
            mothers = np.arange(1, self.population) % max(round(self.truncation * candidates), 1)
            return np.column_stack([mothers, stream.permutation(mothers)])
        weights = np.arange(candidates, 0, -1)
        return stream.choice(candidates, (self.population - 1, 2), p=weights / weights.sum())

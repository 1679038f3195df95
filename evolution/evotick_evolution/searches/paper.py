"""The genetic algorithm of Garvie et al. (2020), section 2.6."""

import numpy as np

from evotick_evolution.kinds.base import Genomes, Kind
from evotick_evolution.searches.base import Search

_CROSSOVER_RATE = 0.6


class PaperGa(Search, frozen=True, tag="paper"):
    """Linear rank selection, one-point crossover, mutation and one elite."""

    def first(self, kind: Kind, stream: np.random.Generator) -> Genomes:
        return np.array([kind.random(stream) for _ in range(self.population)])

    def breed(self, kind: Kind, ranked: Genomes, stream: np.random.Generator) -> Genomes:
        weights = np.arange(len(ranked), 0, -1)
        couples = stream.choice(len(ranked), (self.population - 1, 2), p=weights / weights.sum())
        children = [ranked[0]]
        for mother, father in ranked[couples]:
            cut = stream.integers(1, len(mother)) if stream.random() < _CROSSOVER_RATE else len(mother)
            children.append(kind.mutate(np.concatenate([mother[:cut], father[cut:]]), stream))
        return np.array(children)

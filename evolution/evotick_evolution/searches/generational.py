"""Searches that breed a whole generation from the ranking of the last."""

from typing import Annotated, Any, ClassVar

from msgspec import Meta
from numpy.random import Generator

from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.searches.base import Search, Statistics
from evotick_evolution.searches.racing import Race


class Generational(Search, frozen=True):
    parsimony: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """The share of its score that a genome loses, for ranking, for each live transistor."""

    is_abstract: ClassVar[bool] = True

    def breed(self, kind: Kind, ranked: Genomes, stream: Generator) -> list[Genome]:
        """Return the next generation, given the last with its best first; or the first, given none."""
        raise NotImplementedError

    def step(self, state: Any, evaluate: Evaluator, stream: Generator) -> tuple[Any, Statistics]:
        race = Race(evaluate, self.breed(evaluate.kind, state.ranked, stream), self.parsimony)
        race.first_round(evaluate.trials())
        return state.replace(ranked=race.ranked()), Statistics(race.fitness, race.best_scores)

"""Every setting of a run."""

from typing import Annotated

from msgspec import Meta, field

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.searches.base import Search
from evotick_evolution.searches.evolution_strategy import EvolutionStrategy
from evotick_evolution.searches.registry import AnySearch, search_for

VERSION = 2


class Experiment(Scenario, frozen=True, kw_only=True):
    version: int = VERSION
    generations: Annotated[int, Meta(ge=1, le=1_000_000)] = 600
    own_fitness: str = ""
    """The name of the Python function that scores trials in place of the task's."""
    data_digest: str = ""
    """Of the survey or the recordings, to notice when they have been replaced."""
    search: AnySearch = field(default_factory=EvolutionStrategy)

    @property
    def has_other_fitness(self) -> bool:
        """Whether something replaces the task's own."""
        return bool(self.own_fitness) or self.fitness_is_score

    @property
    def algorithm(self) -> Search:
        """The search that runs: `search`, or what it stands for in this scenario."""
        return search_for(self.search, self)

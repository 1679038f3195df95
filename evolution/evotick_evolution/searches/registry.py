"""The searches that `search.name` can name: ours, a plug-in's, and any that a script defines."""

from typing import TYPE_CHECKING

from msgspec import structs

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.searches import paper  # noqa: F401  Importing it defines it.
from evotick_evolution.searches.base import Search
from evotick_evolution.searches.coevolution import Coevolution
from evotick_evolution.searches.evolution_strategy import EvolutionStrategy
from evotick_evolution.searches.nes_schedule import NesSchedule
from evotick_runtime.components import choice_of

if TYPE_CHECKING:
    AnySearch = Search
else:
    AnySearch = choice_of(Search, "searches")


def search_for(settings: Search, scenario: Scenario) -> Search:
    """What runs, when these are the settings under `[search]`."""
    if scenario.rival:
        return Coevolution(inner=settings)
    if type(settings) is EvolutionStrategy and settings.tuning and scenario.arena and scenario.kind.is_tunable():
        return NesSchedule(**structs.asdict(settings))
    return settings

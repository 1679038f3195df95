"""The searches that `search.name` can name."""

from evotick_evolution.searches.evolution_strategy import Strategy
from evotick_evolution.searches.paper import PaperGa

AnySearch = Strategy | PaperGa

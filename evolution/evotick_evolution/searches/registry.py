"""The searches that `search.name` can name."""

from evotick_evolution.searches.paper import PaperGa
from evotick_evolution.searches.strategy import Strategy

AnySearch = Strategy | PaperGa

"""What the generation loop needs from a search."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from evotick_evolution.kinds.base import Genomes
from evotick_evolution.kinds.filters import Genotype
from evotick_runtime.errors import InputError

Population = Annotated[int, Meta(ge=2, le=10_000)]
MAX_POPULATION_BYTES = 128 * 2**20


class Tactics(NamedTuple):
    """How a search wants its genomes tried. The defaults are the paper's."""

    warm_up_generations: int = 0
    """Generations scored by the task's warm-up, if it has one, before any robot moves."""
    shaped: bool = False
    """Rank by the task's shaped score, if it has one, rather than by fitness."""
    spread_headings: bool = False
    hard_trials: int = 0
    """How many of a generation's trials may repeat ones that a candidate champion failed."""
    heat_sets: int = 0
    """Validation takes at least this many more sets of trials than the test does."""
    finalists: int = 0
    """How many of a generation's best are tried again, so that luck does not choose the parents."""
    final_sets: int = 0
    final_rounds: int = 0
    by_mean: bool = False
    """Rank by the mean of the trials, however the task weighs them. A new skill often works only in some."""
    tuning: bool = False
    """Turn one genome's dials, where the controller has some, in place of breeding."""
    patience: int = 0
    """Generations between looks at whether tuning is stuck and should start afresh; 0 for never."""
    shortfall: float = 0.0
    """The share of the needed fitness that may be missing at the first look. At the second it is half that."""
    practice_generations: int = 0
    """After the warm-up, tuning spends these on the task's easier form, if it has one."""


class Search(Struct, frozen=True, forbid_unknown_fields=True, tag_field="name"):
    """A subclass's fields are its settings, under `[search]`. It keeps no state of its own."""

    population: Population = 30
    parsimony: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """The share of its score that a genome loses, for ranking, for each live transistor."""

    def check_size(self, genotype: Genotype) -> None:
        most = MAX_POPULATION_BYTES // genotype.random(np.random.default_rng(0)).nbytes
        if self.population > most:
            raise InputError(
                f"{self.population} genomes of this size take more than the limit of {MAX_POPULATION_BYTES >> 20} MiB; "
                f"make the controller smaller, or search.population {most} at most"
            )

    def first(self, genotype: Genotype, stream: np.random.Generator) -> Genomes:
        raise NotImplementedError

    def breed(self, genotype: Genotype, ranked: Genomes, stream: np.random.Generator) -> Genomes:
        """Return the next generation, given the last with its best first."""
        raise NotImplementedError

    def tactics(self) -> Tactics:
        return Tactics()

"""What the run loop needs from a search."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct, structs

from evotick_evolution.envs.scenario import AnyScenario, Scenario
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores, best_first
from evotick_evolution.evaluation.validation import Verdict
from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.components import Component
from evotick_runtime.errors import InputError

PopulationSize = Annotated[int, Meta(ge=2, le=10_000)]
MAX_POPULATION_BYTES = 128 * 2**20


class Statistics(NamedTuple):
    """What a search tells the run loop about a generation."""

    fitness: Floats
    """Shape (genomes,), for the log."""
    candidate: Scores | None = None
    """One row of trials that speak for the best genome. If they promise success, the run loop validates it."""
    stage: str = "task"
    columns: dict[str, float | None] = {}
    """More figures for the log."""


class SearchState(Struct, frozen=True):
    """All that one generation hands to the next. A checkpoint stores it whole.

    A subclass adds fields with defaults: plain data, NumPy arrays, or lists of genomes.
    """

    ranked: list[Genome] = []
    """The population, best first. Empty before the first generation, unless the run starts from another."""
    is_pretrained: bool = False
    """Whether that other run had this task's warm-up."""

    genome_fields: ClassVar[tuple[str, ...]] = ("ranked",)

    def replace(self, **fields: Any) -> Self:
        """Return a copy with other values."""
        return structs.replace(self, **fields)

    def ranked_by(self, genomes: Genomes, scores: Scores) -> tuple[Self, Statistics]:
        """Return what `Search.step` does, for a population that is simply put in the order of its scores."""
        order = best_first(scores.score)
        return self.replace(ranked=[genomes[n] for n in order]), Statistics(scores.score, scores.of(order[0]))


class Earlier(NamedTuple):
    """The last state of the run that another starts from."""

    scenario: Scenario
    state: Any


class Search(Component, frozen=True, tag_field="name"):
    """A subclass needs `step`. Its fields are its settings, under `[search]`, and all its memory is in its `State`."""

    population: PopulationSize = 30

    is_abstract: ClassVar[bool] = True
    State: ClassVar[type[SearchState]] = SearchState

    def start(self, scenario: Scenario, ranked: list[Genome], is_pretrained: bool, earlier: Earlier | None) -> Any:
        """Return the state before the first generation."""
        return self.State(ranked, is_pretrained)

    def step(self, state: Any, evaluate: Evaluator, stream: np.random.Generator) -> tuple[Any, Statistics]:
        """Make one generation. Draw only from `stream`, so that the run repeats and resumes exactly."""
        raise self._lacks("step")

    def validated(self, state: Any, verdict: Verdict) -> Any:
        """Return the state after its best genome has passed or failed validation."""
        return state

    def extra_validation_sets(self) -> int:
        """Validation takes at least this many more sets of trials than the test does."""
        return 0

    def last_candidates(self, state: Any) -> list[Genome]:
        """A run that ends unsolved returns the best of these."""
        return list(state.ranked[:1])

    def opposed(self, state: Any, scenario: AnyScenario) -> AnyScenario:
        """The scenario, with any opponents that the search has evolved."""
        return scenario

    def idle_settings(self, scenario: Scenario, task: Task) -> list[str]:
        """The fields that it does not read in this run."""
        return []

    def check_size(self, kind: Kind) -> None:
        """Refuse a population that would not fit in memory."""
        most = MAX_POPULATION_BYTES // max(getattr(kind.paper_initial(np.random.default_rng(0)), "nbytes", 1), 1)
        if self.population > most:
            raise InputError(
                f"{self.population} genomes of this size take more than the limit of {MAX_POPULATION_BYTES >> 20} MiB; "
                f"make the controller smaller, or search.population {most} at most"
            )

    def dump(self, state: Any, scenario: Scenario) -> Any:
        """Return the state as plain data."""
        genomes = {name: [*map(scenario.kind.dump, getattr(state, name))] for name in state.genome_fields}
        return msgspec.to_builtins(structs.asdict(state) | genomes, enc_hook=lambda value: value.tolist())

    def load(self, stored: Any, scenario: Scenario) -> Any:
        """Undo `dump`, or raise ValueError."""
        state = msgspec.convert(stored, self.State, dec_hook=lambda _type, value: np.array(value))
        return state.replace(**{name: [*map(scenario.kind.load, getattr(state, name))] for name in state.genome_fields})


def best_and_mean(fitness: Floats) -> tuple[float | None, float | None]:
    valid = fitness[np.isfinite(fitness)]
    return (float(valid.max()), float(valid.mean())) if len(valid) else (None, None)

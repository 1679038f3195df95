"""Two populations, each scored against the other's hall of fame (Rosin and Belew, 1997)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import AnyScenario, Rival, Scenario
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.streams import StreamId, breeding_stream, fresh_trials
from evotick_evolution.evaluation.validation import Verdict
from evotick_evolution.kinds.base import Genome
from evotick_evolution.searches.base import Earlier, Search, SearchState, Statistics, best_and_mean
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats, Indices

_TOURNAMENT_SIZE = 40


class CoevolutionState(SearchState, frozen=True):
    own: Any = None
    rival: Any = None
    hall: list[Genome] = []
    rival_hall: list[Genome] = []
    """The best of each population in each generation."""


class Coevolution(Search, frozen=True, kw_only=True):
    """Runs another search on each side."""

    inner: Search

    is_abstract: ClassVar[bool] = True

    def start(self, scenario: Scenario, ranked: list[Genome], is_pretrained: bool, earlier: Earlier | None) -> Any:
        is_same = earlier and earlier.scenario.rival and earlier.scenario.rival_kind == scenario.rival_kind
        rival = self.inner.start(
            swapped(scenario), earlier.state.rival.ranked if earlier and is_same else [], False, None
        )
        return CoevolutionState(ranked, own=self.inner.start(scenario, ranked, False, None), rival=rival)

    def step(self, state: CoevolutionState, evaluate: Evaluator, stream: np.random.Generator) -> tuple[Any, Statistics]:
        own, statistics = self.inner.step(state.own, evaluate.on(self.opposed(state, evaluate.scenario)), stream)
        other_side = evaluate.on(rival_side(state, evaluate.scenario))
        rival, theirs = self.inner.step(
            state.rival, other_side, breeding_stream(evaluate.scenario.seed, evaluate.generation, 1)
        )
        halls = [*state.hall, own.ranked[0]], [*state.rival_hall, rival.ranked[0]]
        columns = dict(zip(("rival_best", "rival_mean"), best_and_mean(theirs.fitness), strict=True))
        return CoevolutionState(own.ranked, False, own, rival, *halls), statistics._replace(
            columns=statistics.columns | columns
        )

    def validated(self, state: CoevolutionState, verdict: Verdict) -> CoevolutionState:
        return state.replace(own=self.inner.validated(state.own, verdict))

    def extra_validation_sets(self) -> int:
        return self.inner.extra_validation_sets()

    def opposed(self, state: CoevolutionState, scenario: AnyScenario) -> AnyScenario:
        """Against the rival's latest champions, one for each trial."""
        return facing(scenario, state.rival_hall[-scenario.trial.count :])

    def idle_settings(self, scenario: Scenario, task: Task) -> list[str]:
        return self.inner.idle_settings(scenario, task)

    def dump(self, state: CoevolutionState, scenario: Scenario) -> Any:
        return {
            "own": self.inner.dump(state.own, scenario),
            "rival": self.inner.dump(state.rival, swapped(scenario)),
            "hall": [*map(scenario.kind.dump, state.hall)],
            "rival_hall": [*map(scenario.rival_kind.dump, state.rival_hall)],
        }

    def load(self, stored: Any, scenario: Scenario) -> CoevolutionState:
        own, rival = self.inner.load(stored["own"], scenario), self.inner.load(stored["rival"], swapped(scenario))
        halls = [*map(scenario.kind.load, stored["hall"])], [*map(scenario.rival_kind.load, stored["rival_hall"])]
        return CoevolutionState(own.ranked, False, own, rival, *halls)


def facing(scenario: AnyScenario, rivals: Sequence[Genome]) -> AnyScenario:
    assert scenario.rival
    genomes = tuple(map(scenario.rival_kind.dump, rivals))
    return structs.replace(scenario, rival=structs.replace(scenario.rival, genomes=genomes))


def swapped(scenario: AnyScenario) -> AnyScenario:
    """The same contest from the other side."""
    assert scenario.rival
    role = "predator" if scenario.rival.role == "prey" else "prey"
    rival = Rival(role, scenario.robot, scenario.controller.inputs, scenario.controller)  # type: ignore[arg-type]
    return structs.replace(scenario, robot=scenario.rival.robot, controller=scenario.rival_kind, rival=rival)


def rival_side(state: CoevolutionState, scenario: AnyScenario) -> AnyScenario:
    return facing(swapped(scenario), state.hall[-scenario.trial.count :])


def master_tournament(evaluate: Evaluator, state: CoevolutionState) -> tuple[Indices, Floats]:
    """Return some generations, and the score of each one's champion (a row) against each one's rival."""
    places = np.unique(np.linspace(0, len(state.hall) - 1, _TOURNAMENT_SIZE).round().astype(np.int64))
    own, rivals = ([hall[place] for place in places] for hall in (state.hall, state.rival_hall))
    trials = fresh_trials(0, StreamId.EVALUATION, 0, len(places))
    return places + 1, evaluate.on(facing(evaluate.scenario, rivals))(own, trials).fitness

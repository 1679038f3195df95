"""The default search: a (mu + lambda) evolution strategy (Beyer and Schwefel, 2002).

The mu `parents` are scored again beside their mutated children. The parent in place i is picked with a chance in
proportion to 1 / i.
"""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, structs
from numpy.random import Generator

from evotick_evolution.envs.scenario import Scenario, Success
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import best_first
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.evaluation.summary import summary_of
from evotick_evolution.evaluation.validation import Verdict
from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.searches.base import PopulationSize, SearchState, Statistics
from evotick_evolution.searches.generational import Generational
from evotick_evolution.searches.racing import Race, parsimonious
from evotick_evolution.tasks.base import Pretraining, Task
from evotick_runtime.arrays import Floats
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

Count = Annotated[int, Meta(ge=0, le=10_000)]

_HARD_TRIALS_KEPT = 12
_MORE_PATIENCE = 15
"""The most generations that a restart adds. Without them a hard task would get only short attempts."""


class RestartingState(SearchState, frozen=True):
    restarts: list[int] = []
    abandoned: list[Genome] = []
    """The generations and the genomes at which earlier attempts were given up."""
    is_solved: bool = False

    genome_fields: ClassVar[tuple[str, ...]] = ("ranked", "abandoned")

    def age_at(self, generation: int) -> int:
        """In generations, from the start of this attempt."""
        return generation - max(self.restarts, default=0)


class StrategyState(RestartingState, frozen=True):
    hard_trials: list[Trial] = []


class EvolutionStrategy(Generational, frozen=True, tag="default"):
    population: PopulationSize = 12
    parents: Annotated[int, Meta(ge=1)] = 2
    parsimony: Annotated[float, Meta(ge=0, le=1)] = 0.002
    warm_up_generations: Count = 8
    """Generations that are scored by the task's pretraining, if it has any, before a robot moves."""
    shaped: bool = True
    """Rank by the task's shaped score, if it has one, rather than by fitness."""
    hard_trials: Count = 3
    """How many of a generation's trials may replay ones that a candidate champion failed."""
    heat_sets: Count = 16
    """Validation takes at least this many more sets of trials than the test does."""
    by_mean: bool = False
    """Rank by the mean of the trials, however the task weighs them. A new skill often works only in some."""
    finalists: Count = 0
    """How many of a generation's best are tried again, so that luck does not choose the parents."""
    final_sets: Annotated[int, Meta(ge=1, le=1000)] = 2
    final_rounds: Annotated[int, Meta(ge=1, le=6)] = 1
    tuning: bool = False
    """Use the natural evolution strategy, where the controller allows."""
    cooling_generations: Annotated[int, Meta(ge=1)] = 150
    """When tuning, steps shrink half the way to their last size in this many."""
    patience: Count = 0
    """Generations between looks at whether it is stuck and should restart; 0 for never. Each restart adds some."""
    shortfall: Annotated[float, Meta(ge=0, le=100)] = 0.15
    """The share by which it may miss each criterion of success at the first look. At the second it is half that."""
    practice_generations: Count = 0
    """After the warm-up, when tuning, these are spent on the task's easier form, if it has one."""

    State: ClassVar[type[RestartingState]] = StrategyState

    def __post_init__(self) -> None:
        if self.parents >= self.population:
            raise ValueError(f"population must be more than parents, which is {self.parents}")

    def breed(self, kind: Kind, ranked: Genomes, stream: Generator) -> list[Genome]:
        if not len(parents := ranked[: self.parents]):
            return [kind.initial(stream) for _ in range(self.population)]
        weights = 1 / np.arange(1, len(parents) + 1)
        chosen = stream.choice(len(parents), self.population - len(parents), p=weights / weights.sum())
        # Children come first, so that they win ties and the search drifts across plateaus.
        return [*(kind.mutate(parents[place], stream) for place in chosen), *parents]

    def step(self, state: Any, evaluate: Evaluator, stream: Generator) -> tuple[Any, Statistics]:
        state = self._restarted_if_stuck(state, evaluate, self._warm_up(state, evaluate))
        genomes = self.breed(evaluate.kind, state.ranked, stream)
        pretraining = pretraining_of(evaluate.scenario, evaluate.task)
        if pretraining and state.age_at(evaluate.generation) <= self._warm_up(state, evaluate):
            return self._pretrained(state, evaluate, pretraining, genomes)
        race = Race(evaluate, genomes, self.parsimony, self._measure(), "mean" * self.by_mean)
        race.first_round(self._training_trials(state.hard_trials, evaluate))
        if self.finalists:
            worst = race.successive_halving(state.ranked[:1], self.finalists, self.final_sets, self.final_rounds)
            state = state.replace(hard_trials=worst[: self.hard_trials] or state.hard_trials)
        return state.replace(ranked=race.ranked()), Statistics(race.fitness, race.best_scores)

    def validated(self, state: Any, verdict: Verdict) -> Any:
        if verdict.passed:
            return state.replace(is_solved=True)
        return state.replace(hard_trials=[*state.hard_trials, *verdict.failed][-_HARD_TRIALS_KEPT:])

    def last_candidates(self, state: Any) -> list[Genome]:
        return [state.ranked[0], *state.abandoned]

    def extra_validation_sets(self) -> int:
        return self.heat_sets

    def idle_settings(self, scenario: Scenario, task: Task) -> list[str]:
        racing = ["final_sets", "final_rounds"] * (not self.finalists)
        return ["tuning", "cooling_generations", "practice_generations", *racing, *unused_by_task(scenario, task)]

    def _measure(self) -> str:
        return "shaped" if self.shaped else "fitness"

    def _warm_up(self, state: RestartingState, evaluate: Evaluator) -> int:
        """How many generations of it this attempt has."""
        is_cold = not state.is_pretrained or bool(state.restarts)
        return self.warm_up_generations if is_cold and pretraining_of(evaluate.scenario, evaluate.task) else 0

    def _restarted_if_stuck(self, state: Any, evaluate: Evaluator, preparing_generations: int) -> Any:
        """The longer that an attempt has had on the task, the nearer to success it must be."""
        evaluate = replace(evaluate, generation=evaluate.generation - 1)
        bar, settings = evaluate.scenario.success, evaluate.scenario.trial
        patience = self.patience and self.patience + min(self.patience, _MORE_PATIENCE) * len(state.restarts)
        looks, rest = divmod(state.age_at(evaluate.generation) - preparing_generations, patience or math.inf)
        if looks < 1 or rest or state.is_solved or not bar.is_set:
            return state
        scores = evaluate(state.ranked[:1], evaluate.trials(bar.sets * settings.count, StreamId.RACING))
        if (summary := summary_of(scores, settings)).meets(
            _eased(bar, self.shortfall * 0.5 ** (looks - 1), summary.trials)
        ):
            return state
        log.info("starting afresh", generation=evaluate.generation, fitness=round(summary.fitness, 3))
        return self.State(
            restarts=[*state.restarts, evaluate.generation], abandoned=[*state.abandoned, state.ranked[0]]
        )

    def _pretrained(
        self, state: Any, evaluate: Evaluator, pretraining: Pretraining, genomes: Genomes
    ) -> tuple[Any, Statistics]:
        fitness = proxy_fitness(evaluate, pretraining, genomes)
        order = best_first(parsimonious(evaluate.kind, genomes, fitness, self.parsimony))
        return state.replace(ranked=[genomes[place] for place in order]), Statistics(fitness, stage="warm-up")

    def _training_trials(self, hard: list[Trial], evaluate: Evaluator) -> list[Trial]:
        """The fresh ones start in evenly spread directions."""
        count = evaluate.scenario.trial.count
        repeats = min(self.hard_trials, len(hard), count // 2)
        fresh = [Trial(trial.key, n, count - repeats) for n, trial in enumerate(evaluate.trials(count - repeats))]
        return fresh + hard[len(hard) - repeats :]


def _eased(bar: Success, share: float, trials: int) -> Success:
    """With this share of the fitness taken off, and with this share of the trials more that may miss or crash."""
    return structs.replace(
        bar,
        fitness=-math.inf if bar.fitness is None else bar.fitness - abs(bar.fitness) * share,
        reached=max(bar.reached - share, 0),
        crashes=None if bar.crashes is None else bar.crashes + round(share * trials),
        squares=bar.squares * (1 - share),
    )


def pretraining_of(scenario: Scenario, task: Task) -> Pretraining | None:
    return task.pretraining if task.pretraining and task.pretraining.suits(scenario) else None


def proxy_fitness(evaluate: Evaluator, pretraining: Pretraining, genomes: Genomes) -> Floats:
    return pretraining.score(evaluate.scenario, evaluate.probe(pretraining.probe(evaluate.scenario), genomes))


def unused_by_task(scenario: Scenario, task: Task) -> list[str]:
    return ["warm_up_generations"] * (not pretraining_of(scenario, task)) + ["shaped"] * (not task.shaped)

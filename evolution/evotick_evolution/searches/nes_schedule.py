"""The default search when it tunes: filters, then the warm-up, then a curriculum, then the task, with restarts."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from evotick_evolution.envs.open_loop import POSE_CASES, POSES_A_CASE, Probe, case_trials, commands_and_inputs, pose_env
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores, best_first, concatenated
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.evaluation.validation import Verdict
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.kinds.filters import mutate_filters
from evotick_evolution.searches.base import Earlier, Statistics
from evotick_evolution.searches.evolution_strategy import (
    EvolutionStrategy,
    RestartingState,
    pretraining_of,
    proxy_fitness,
    unused_by_task,
)
from evotick_evolution.searches.nes import Distribution, Nes, first_distribution
from evotick_evolution.tasks.base import Pretraining, Task
from evotick_runtime.arrays import Floats

_FILTER_SHARE = 0.6
"""Of the warm-up's generations."""
_PROBES_EVERY, _WARM_UP_PROBES_EVERY = 30, 12
_PROBED_TRIALS = 48
_TRIAL_SETS, _LANES = 2, 8
_EARLY_S = 12.0
_FORWARD_WEIGHT = 0.6


class NesState(RestartingState, frozen=True):
    distribution: Distribution | None = None
    """Over the parameters of the first of `ranked`."""


class _Attempt(NamedTuple):
    """In generations, from its start."""

    age: int
    warm_up_end: int
    practice_end: int


class NesSchedule(EvolutionStrategy, frozen=True):
    is_abstract: ClassVar[bool] = True
    State: ClassVar[type[RestartingState]] = NesState

    def start(self, scenario: Scenario, ranked: list[Genome], is_pretrained: bool, earlier: Earlier | None) -> Any:
        # A warm-up breeds new filters, which the earlier distribution knows nothing of.
        if earlier and is_pretrained and isinstance(earlier.state, NesState) and earlier.scenario.kind == scenario.kind:
            return NesState(ranked, is_pretrained, distribution=earlier.state.distribution)
        return NesState(ranked, is_pretrained)

    def step(self, state: NesState, evaluate: Evaluator, stream: Generator) -> tuple[NesState, Statistics]:
        state = self._restarted_if_stuck(state, evaluate, self._attempt(state, evaluate).practice_end)
        attempt = self._attempt(state, evaluate)
        if attempt.age > attempt.practice_end:
            return self._step(state, evaluate, attempt, stream)
        if evaluate.task.easier and attempt.practice_end > attempt.warm_up_end:
            evaluate = evaluate.on(evaluate.task.easier(evaluate.scenario))
        state, statistics = self._step(state, evaluate, attempt, stream)
        return state, Statistics(statistics.fitness, stage="warm-up")  # Nothing counts as a success there.

    def validated(self, state: NesState, verdict: Verdict) -> NesState:
        return state.replace(is_solved=state.is_solved or verdict.passed)

    def idle_settings(self, scenario: Scenario, task: Task) -> list[str]:
        breeding = ["parents", "hard_trials", "by_mean", "finalists", "final_sets", "final_rounds"]
        return breeding + ["practice_generations"] * (not task.easier) + unused_by_task(scenario, task)

    def _attempt(self, state: NesState, evaluate: Evaluator) -> _Attempt:
        is_cold = not state.is_pretrained or bool(state.restarts)
        warm_up = self._warm_up(state, evaluate)
        practice = self.practice_generations if is_cold and evaluate.task.easier else 0
        return _Attempt(state.age_at(evaluate.generation), warm_up, warm_up + practice)

    def _step(
        self, state: NesState, evaluate: Evaluator, attempt: _Attempt, stream: Generator
    ) -> tuple[NesState, Statistics]:
        pretraining = pretraining_of(evaluate.scenario, evaluate.task) if attempt.age <= attempt.warm_up_end else None
        kind = evaluate.kind
        state = state if state.ranked else state.replace(ranked=[kind.blank(stream)])
        if pretraining and pretraining.filters and attempt.age <= _FILTER_SHARE * attempt.warm_up_end:
            genomes = [*(mutate_filters(state.ranked[0], stream) for _ in range(self.population - 1)), state.ranked[0]]
            return self._pretrained(state, evaluate, replace(pretraining, score=pretraining.filters), genomes)
        if (distribution := state.distribution) is None:
            state = state.replace(ranked=[kind.tunable(state.ranked[0], stream) for _ in range(self.population)])
            state = self._pretrained(state, evaluate, pretraining, state.ranked)[0] if pretraining else state
            distribution = first_distribution(kind.parameters(state.ranked[0]))
        if attempt.age - 1 in (attempt.warm_up_end, attempt.practice_end):
            distribution = distribution._replace(age=0)
        parameters, genomes_of = kind.parameters(state.ranked[0]), partial(kind.with_parameters, state.ranked[0])
        if not distribution.age % (_WARM_UP_PROBES_EVERY if pretraining else _PROBES_EVERY):
            distribution = _probed(
                Nes(parameters, distribution, self.cooling_generations), genomes_of, evaluate, pretraining, stream
            )
        nes, candidate = Nes(parameters, distribution, self.cooling_generations), None
        pairs = nes.pairs(self.population // 2, stream)
        children = genomes_of(pairs.reshape(2 * len(pairs), -1))
        if pretraining:
            merits = fitness = proxy_fitness(evaluate, pretraining, children)
        else:
            scores = _in_pairs(evaluate, children)
            merits, fitness = scores[self._measure()].mean(axis=1), scores.score
            # The centre is usually better than its children, so it is a candidate once their better half would be.
            candidate = scores.of(best_first(scores.fitness.mean(axis=1))[: len(pairs)])
        ranked = [*genomes_of(nes.centre()[None]), *children[best_first(merits)]]
        state = state.replace(ranked=ranked, distribution=nes.moved(pairs, merits.reshape(-1, 2)))
        return state, Statistics(fitness, candidate)


def _probed(
    nes: Nes,
    genomes_of: Callable[[Floats], Genomes],
    evaluate: Evaluator,
    pretraining: Pretraining | None,
    stream: Generator,
) -> Distribution:
    """Measure each parameter's effect on the commands, in the situations that the centre meets."""
    genomes = genomes_of(probes := nes.probes(stream))
    if pretraining:
        probe = pretraining.probe(evaluate.scenario)
    else:
        poses = _lived_poses(evaluate.trajectory(genomes[0], evaluate.trials(_PROBED_TRIALS, StreamId.PROBING)), stream)
        probe = Probe(
            partial(pose_env, poses, evaluate.task.rules),
            case_trials(POSE_CASES, evaluate.scenario.seed),
            commands_and_inputs,
        )
    return nes.probed(probes, _steering(evaluate.probe(probe, genomes)))


def _in_pairs(evaluate: Evaluator, children: Genomes) -> Scores:
    """The two of a pair meet the same trials, as many as fill the lanes of the chip model."""
    trials = evaluate.trials(_TRIAL_SETS * -(-evaluate.scenario.trial.count // _LANES) * _LANES)
    groups = np.array_split(children.reshape(len(children) // 2, 2, -1), min(_TRIAL_SETS, len(children) // 2))
    return concatenated([evaluate(np.vstack(list(group)), trials[n::_TRIAL_SETS]) for n, group in enumerate(groups)], 0)


def _lived_poses(run: Trajectory, stream: Generator) -> Floats:
    """Mostly from early in the trials, or a robot that has arrived would fill them all."""
    weights = np.exp(-run.lived(run.t_s) / _EARLY_S)
    chosen = stream.choice(len(weights), (POSE_CASES, POSES_A_CASE), p=weights / weights.sum())
    return np.stack([run.lived(run.x_cm), run.lived(run.y_cm), run.lived(run.heading_rad) % math.tau])[:, chosen]


def _steering(answers: Floats) -> Floats:
    """A row for each genome, whose length is a root mean square of its commands. Turning counts more than speed."""
    left, right = (answers[..., wheel].reshape(len(answers), -1) for wheel in range(2))
    return np.asarray(np.hstack([_FORWARD_WEIGHT * (left + right), right - left]) / 2 / left.shape[1] ** 0.5)

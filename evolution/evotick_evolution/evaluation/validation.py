"""Decide whether a genome has solved its task, surely enough that fresh trials will bear it out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import MAX_TRIAL_STEPS, Scenario, Success
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores, averaged, concatenated
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.kinds.base import Genome
from evotick_runtime.arrays import Floats
from evotick_sims.trials import Trial

_FIRST_ROUND_TRIALS = 48
_MOST_TESTS = 4
"""Validation gives up after this many times the trials of the test."""
_TEST_ERRORS = 2.0
"""A mean that is this many of the test's standard errors above the bar passes about 39 tests in 40."""
_OWN_ERRORS = 2.5
"""The mean is itself an estimate, and the luckiest of many candidates'."""
_MOST_LIVE_STEPS_A_STEP = 10


class Verdict(NamedTuple):
    passed: bool
    trials: int
    failed: list[Trial]
    """The trials in which it missed the goal, or else crashed."""


def validate(evaluate: Evaluator, genome: Genome, extra_sets: int = 0) -> Verdict:
    """It must clear the bar with a margin, and then reach its goal and keep from crashing at the live rate too."""
    bar, count = evaluate.scenario.success, evaluate.scenario.trial.count
    least_sets = bar.sets + extra_sets
    trials = evaluate.trials(max(_MOST_TESTS * bar.sets, least_sets) * count, StreamId.VALIDATION)
    verdict = _race(evaluate, genome, trials, least_sets, _TEST_ERRORS, 0)
    if not (verdict.passed and (live := _at_live_rate(evaluate.scenario))):
        return verdict
    trials = evaluate.trials(_MOST_TESTS * bar.sets * count, StreamId.LIVE_RATE)
    passed, played, _ = _race(evaluate.on(live), genome, trials, bar.sets, 0.0, verdict.trials)
    return Verdict(passed, verdict.trials + played, verdict.failed)


def _at_live_rate(scenario: Scenario) -> Scenario | None:
    """Only the rates of reaching and crashing are judged there: a user's fitness may depend on the step."""
    trial, bar = scenario.trial, scenario.success
    step_s = max(1 / scenario.rate_hz, trial.step_s / _MOST_LIVE_STEPS_A_STEP, trial.duration_s / MAX_TRIAL_STEPS)
    if scenario.arena is None or math.isclose(step_s, trial.step_s) or not (bar.reached or bar.crashes is not None):
        return None
    rates = structs.replace(bar, fitness=None, squares=0.0)
    return structs.replace(scenario, trial=structs.replace(trial, step_s=step_s), success=rates)


def _race(
    evaluate: Evaluator, genome: Genome, trials: list[Trial], least_sets: int, test_errors: float, after: int
) -> Verdict:
    """Double the trials until every criterion is surely met, or one is unlikely ever to be."""
    bar, count = evaluate.scenario.success, evaluate.scenario.trial.count
    rounds, sets, most_sets, passed, is_hopeful = list[Scores](), 0, len(trials) // count, False, True
    while is_hopeful and not passed and sets < most_sets:
        until = min(max(2 * sets, _FIRST_ROUND_TRIALS // count, 1), least_sets if sets < least_sets else most_sets)
        rounds.append(evaluate([genome], trials[sets * count : until * count], after + sets * count))
        sets, scores = until, concatenated(rounds, 1)
        leads = np.array(list(_leads(scores, bar, count)))
        deviations = leads.std(axis=1, ddof=min(sets - 1, 1))
        slacks = leads.mean(axis=1) - test_errors * deviations / math.sqrt(bar.sets)
        errors = deviations / math.sqrt(sets)
        passed = sets >= least_sets and bool((slacks >= _OWN_ERRORS * errors).all())
        is_hopeful = bool((slacks + errors >= _OWN_ERRORS * deviations / math.sqrt(most_sets)).all())
    failed = scores["reached"][0] < 1 if bar.reached else scores.or_zeros("crashed")[0]
    return Verdict(passed, sets * count, [trials[index] for index in np.flatnonzero(failed).tolist()])


def _leads(scores: Scores, bar: Success, count: int) -> Iterator[Floats]:
    """For each criterion, by how much each set of trials beats it. A fitness that is not finite makes a NaN."""
    fitness = averaged(scores.fitness.reshape(-1, count), scores.average)
    yield 0 * fitness if bar.fitness is None else fitness - bar.fitness
    for measure, least in ((scores["reached"], bar.reached), (scores.or_zeros("squares"), bar.squares)):
        if least:
            yield measure.reshape(-1, count).mean(axis=1) - least
    if bar.crashes is not None:
        yield (bar.crashes + 0.5) / bar.sets - scores.or_zeros("crashed").reshape(-1, count).sum(axis=1)

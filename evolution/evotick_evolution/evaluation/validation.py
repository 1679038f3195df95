"""Decide whether a genome has solved its task, surely enough that fresh trials will bear it out."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import MAX_TRIAL_STEPS, Success
from evotick_evolution.evaluation.scores import Scores, averaged
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.state import StreamId, fresh_trials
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

Score = Callable[[Experiment, Sequence[Trial]], Scores]
"""Plays one genome."""


class Verdict(NamedTuple):
    passed: bool
    trials: int
    failed: list[Trial]
    """The trials in which it missed the goal, or else crashed."""


def validate(experiment: Experiment, score: Score, generation: int) -> Verdict:
    """It must clear the bar with a margin, and then reach its goal and keep from crashing at the live rate too."""
    bar, count = experiment.success, experiment.trial.count
    least_sets = bar.sets + experiment.search.tactics().heat_sets
    most_sets = max(_MOST_TESTS * bar.sets, least_sets)
    trials = fresh_trials(experiment.seed, StreamId.VALIDATION, generation, most_sets * count)
    verdict = _race(experiment, score, trials, least_sets, _TEST_ERRORS)
    if not (verdict.passed and (live := _at_live_rate(experiment))):
        return verdict
    trials = fresh_trials(experiment.seed, StreamId.LIVE_RATE, generation, _MOST_TESTS * bar.sets * count)
    passed, played, _ = _race(live, score, trials, bar.sets, 0.0)
    return Verdict(passed, verdict.trials + played, verdict.failed)


def _at_live_rate(experiment: Experiment) -> Experiment | None:
    """Only the rates of reaching and crashing are judged there: a user's fitness may depend on the step."""
    trial, bar = experiment.trial, experiment.success
    step_s = max(1 / experiment.rate_hz, trial.step_s / _MOST_LIVE_STEPS_A_STEP, trial.duration_s / MAX_TRIAL_STEPS)
    if experiment.arena is None or math.isclose(step_s, trial.step_s) or not (bar.reached or bar.crashes is not None):
        return None
    rates = structs.replace(bar, fitness=None, squares=0.0)
    return structs.replace(experiment, trial=structs.replace(trial, step_s=step_s), success=rates)


def _race(experiment: Experiment, score: Score, trials: list[Trial], least_sets: int, test_errors: float) -> Verdict:
    """Double the trials until every criterion is surely met, or one is unlikely ever to be."""
    bar, count = experiment.success, experiment.trial.count
    rounds, sets, most_sets, passed, is_hopeful = list[Scores](), 0, len(trials) // count, False, True
    while is_hopeful and not passed and sets < most_sets:
        until = min(max(2 * sets, _FIRST_ROUND_TRIALS // count, 1), least_sets if sets < least_sets else most_sets)
        rounds.append(score(experiment, trials[sets * count : until * count]))
        sets, scores = until, Scores._make(np.concatenate(columns, axis=1) for columns in zip(*rounds, strict=True))
        leads = np.array(list(_leads(scores, bar, count, experiment.trial.average)))
        deviations = leads.std(axis=1, ddof=min(sets - 1, 1))
        slacks = leads.mean(axis=1) - test_errors * deviations / math.sqrt(bar.sets)
        errors = deviations / math.sqrt(sets)
        passed = sets >= least_sets and bool((slacks >= _OWN_ERRORS * errors).all())
        is_hopeful = bool((slacks + errors >= _OWN_ERRORS * deviations / math.sqrt(most_sets)).all())
    failed = scores.reached[0] < 1 if bar.reached else scores.crashed[0]
    return Verdict(passed, sets * count, [trials[index] for index in np.flatnonzero(failed).tolist()])


def _leads(scores: Scores, bar: Success, count: int, average: str) -> Iterator[Floats]:
    """For each criterion, by how much each set of trials beats it. A fitness that is not finite makes a NaN."""
    fitness = averaged(scores.fitness.reshape(-1, count), average)
    yield 0 * fitness if bar.fitness is None else fitness - bar.fitness
    for measure, least in ((scores.reached, bar.reached), (scores.squares, bar.squares)):
        if least:
            yield measure.reshape(-1, count).mean(axis=1) - least
    if bar.crashes is not None:
        yield (bar.crashes + 0.5) / bar.sets - scores.crashed.reshape(-1, count).sum(axis=1)

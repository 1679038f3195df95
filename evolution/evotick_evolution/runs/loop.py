"""Carry a run from its last checkpoint to its end. Only this loop validates, logs and saves."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import TRIALS_AN_EVALUATION, Cost, Evaluator
from evotick_evolution.evaluation.scores import Scores, best_first
from evotick_evolution.evaluation.streams import StreamId, breeding_stream
from evotick_evolution.evaluation.summary import TrialSummary, is_promising, summary_of
from evotick_evolution.evaluation.validation import validate
from evotick_evolution.kinds.base import digest_of, stacked
from evotick_evolution.kinds.filters import transferred
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.checkpoint import Checkpoint, Generation
from evotick_evolution.runs.data_folders import with_data_digest
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.own_fitness import sample_scores
from evotick_evolution.searches.base import Earlier, best_and_mean
from evotick_evolution.searches.coevolution import rival_side
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.errors import InputError
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

SAVE_EVERY_S = 1.0
_REVALIDATE_EVERY = 25
"""Generations between validations, in a run that goes on after its success."""
ON_CHIP, ON_ROBOT = " on a remote chip", " on a robot"


@dataclass(frozen=True)
class Outcome:
    checkpoint: Checkpoint
    champion: Champion
    summary: TrialSummary
    success: bool | None
    """None if there is no bar to meet."""
    evaluations: int


def initialise(
    experiment: Experiment,
    task: Task,
    earlier: Checkpoint | None = None,
    where: str = "",
    resumed: Checkpoint | None = None,
) -> Checkpoint:
    """A run before its first generation. Whatever is wrong with it is raised here.

    `where` is `ON_CHIP` or `ON_ROBOT` if its trials are not wholly simulated.
    One that is `resumed` needs no `earlier` run to be named again.
    """
    first = first_checkpoint(with_data_digest(task.prepare(experiment)), earlier)
    origin = resumed.origin.removesuffix(ON_CHIP).removesuffix(ON_ROBOT) if resumed and not earlier else first.origin
    sample = sample_scores(first.experiment, task)
    return replace(first, origin=origin + where, fitness_sample=sample)


def first_checkpoint(prepared: Experiment, earlier: Checkpoint | None) -> Checkpoint:
    prepared.search.check_size(prepared.kind)
    if earlier is None:
        return Checkpoint(prepared, "random genomes", prepared.algorithm.start(prepared, [], False, None))
    stream, was = Trial((prepared.seed, StreamId.TRANSFER)).stream(), earlier.experiment
    try:
        if not (ranked := [transferred(genome, was.kind, prepared.kind, stream) for genome in earlier.state.ranked]):
            raise ValueError("it has not finished a generation")
    except ValueError as error:
        raise InputError(f"cannot start from that run: {error}; give the same controller settings") from None
    is_pretrained = task_named(was.task).pretraining is task_named(prepared.task).pretraining
    origin = f"{'warmed-up' if is_pretrained else 'the'} population {digest_of(prepared.kind, ranked)[:12]}"
    return Checkpoint(
        prepared, origin, prepared.algorithm.start(prepared, ranked, is_pretrained, Earlier(was, earlier.state))
    )


def run_generations(
    checkpoint: Checkpoint,
    task: Task,
    backend: Backend,
    save: Callable[[Checkpoint], None] = lambda _checkpoint: None,
    keep_going: Callable[[Checkpoint], bool] = lambda _checkpoint: True,
) -> Checkpoint:
    """`keep_going` sees every generation. Finished generations are saved on every way out."""
    saved_s = -math.inf
    try:
        while not is_over(checkpoint):
            if time.monotonic() - saved_s >= SAVE_EVERY_S:
                save(checkpoint)
                saved_s = time.monotonic()
            checkpoint = _next_generation(checkpoint, _evaluator(checkpoint, task, backend, checkpoint.generation + 1))
            if not keep_going(checkpoint):
                break
    finally:
        save(checkpoint)
    return checkpoint


def is_over(checkpoint: Checkpoint) -> bool:
    solved = checkpoint.champion is not None and checkpoint.experiment.success.stop
    return solved or checkpoint.generation >= checkpoint.experiment.generations


def _evaluator(checkpoint: Checkpoint, task: Task, backend: Backend, generation: int) -> Evaluator:
    cost = Cost(round(checkpoint.evaluations * TRIALS_AN_EVALUATION))
    return Evaluator(checkpoint.experiment, task, backend, generation, cost)


def _next_generation(last: Checkpoint, evaluate: Evaluator) -> Checkpoint:
    state, statistics = last.experiment.algorithm.step(
        last.state, evaluate, breeding_stream(last.experiment.seed, evaluate.generation)
    )
    if not len(state.ranked):
        raise InputError("a search's `step` must return a state whose `ranked` has at least its best genome")
    now, fitness = replace(last, state=state), np.asarray(statistics.fitness, np.float64)
    if statistics.candidate:
        now = _validated_if_promising(now, evaluate, statistics.candidate)
    if invalid := int(np.count_nonzero(~np.isfinite(fitness))):
        log.warning("scores that are not finite rank last", generation=evaluate.generation, genomes=invalid)
    traits = {**evaluate.kind.traits(stacked(state.ranked)), **statistics.columns}
    row = Generation(
        evaluate.generation, round(evaluate.evaluations), statistics.stage, *best_and_mean(fitness), invalid, traits
    )
    return replace(now, history=[*last.history, row], evaluations=evaluate.evaluations)


def _validated_if_promising(now: Checkpoint, evaluate: Evaluator, scores: Scores) -> Checkpoint:
    experiment, search, best = now.experiment, now.experiment.algorithm, now.state.ranked[0]
    is_due = now.champion is None or evaluate.generation % _REVALIDATE_EVERY == 0
    if not (is_due and is_promising(summary_of(scores, experiment.trial), experiment.success, experiment.trial.count)):
        return now
    if evaluate.kind.dump(best) in [
        evaluate.kind.dump(each) for each in (now.champion, now.rejected) if each is not None
    ]:
        return now
    verdict = validate(evaluate.on(search.opposed(now.state, experiment)), best, search.extra_validation_sets())
    now = replace(now, state=search.validated(now.state, verdict))
    return replace(now, champion=best) if verdict.passed else replace(now, rejected=best)


def best_so_far(checkpoint: Checkpoint) -> Champion:
    experiment = checkpoint.experiment.algorithm.opposed(checkpoint.state, checkpoint.experiment)
    return Champion(experiment, checkpoint.state.ranked[0], None, checkpoint.generation)


def rival_champion(checkpoint: Checkpoint) -> Champion:
    state = checkpoint.state
    return Champion(rival_side(state, checkpoint.experiment), state.rival_hall[-1], None, checkpoint.generation)


def outcome_of(checkpoint: Checkpoint, task: Task, backend: Backend) -> Outcome:
    """The champion's figures come from a test on trials that decided nothing, not even its success."""
    experiment, search = best_so_far(checkpoint).experiment, checkpoint.experiment.algorithm
    evaluate, bar = _evaluator(checkpoint, task, backend, 0).on(experiment), experiment.success
    genome, success, count = checkpoint.champion, True, bar.sets * experiment.trial.count
    if genome is None:
        genome, *others = candidates = search.last_candidates(checkpoint.state)
        if others:
            scores = evaluate(candidates, evaluate.trials(count, StreamId.RACING))
            genome = candidates[best_first(scores.fitness.mean(axis=1))[0]]
        success = bar.is_set and validate(evaluate, genome, search.extra_validation_sets()).passed
    summary = summary_of(evaluate([genome], evaluate.trials(count, StreamId.TEST)), experiment.trial)
    champion = Champion(
        experiment, genome, summary.fitness if math.isfinite(summary.fitness) else None, checkpoint.generation
    )
    return Outcome(checkpoint, champion, summary, success if bar.is_set else None, round(evaluate.evaluations))

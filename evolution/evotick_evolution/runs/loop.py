"""Carry a run from its last checkpoint to its end."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import best_first
from evotick_evolution.evaluation.summary import Record, record_of
from evotick_evolution.evaluation.validation import validate
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.checkpoint import Checkpoint
from evotick_evolution.runs.data_folders import with_data_digest
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.coevolution import advance_both, sides
from evotick_evolution.searches.generation import Evolution, player_of
from evotick_evolution.searches.nes_schedule import TunedEvolution, is_tuned
from evotick_evolution.searches.state import Progress, StreamId, evaluations_in, fresh_trials
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.own_fitness import sample_scores
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

SAVE_EVERY_S = 1.0
_RANDOM_ORIGIN, _WARM_ORIGIN, _ON_CHIP = "random genomes", "warmed-up", " on a remote chip"


@dataclass(frozen=True)
class Outcome:
    checkpoint: Checkpoint
    champion: Champion
    record: Record
    success: bool | None
    """None if there is no bar to meet."""
    evaluations: int


def beginning(
    experiment: Experiment,
    task: Task,
    earlier: Checkpoint | None = None,
    on_chip: bool = False,
    resumed: Checkpoint | None = None,
) -> Checkpoint:
    """A run before its first generation. Whatever is wrong with it is raised here.

    One that is `resumed` needs no `earlier` run to be named again.
    """
    first = begun(with_data_digest(task.prepare(experiment)), earlier)
    origin = resumed.origin.removesuffix(_ON_CHIP) if resumed and not earlier else first.origin
    sample = sample_scores(first.experiment, task) if experiment.own_fitness else []
    return replace(first, origin=origin + _ON_CHIP * on_chip, fitness_sample=sample)


def begun(prepared: Experiment, earlier: Checkpoint | None) -> Checkpoint:
    prepared.search.check_size(prepared.genotype)
    if earlier is None:
        return Checkpoint(prepared, _RANDOM_ORIGIN, Progress(), [], [])
    progress = _inherited(prepared, earlier)
    assert progress.ranked is not None
    is_warm = task_named(earlier.experiment.task).pretraining is task_named(prepared.task).pretraining
    digest = hashlib.sha256(progress.ranked.tobytes()).hexdigest()[:12]
    origin = f"{_WARM_ORIGIN if is_warm else 'the'} population {digest}"
    return Checkpoint(prepared, origin, progress, [], [])


def _inherited(experiment: Experiment, earlier: Checkpoint) -> Progress:
    stream, ranked = Trial((experiment.seed, StreamId.TRANSFER)).stream(), earlier.progress.ranked
    try:
        if ranked is None:
            raise ValueError("it has not finished a generation")
        adopted = [experiment.genotype.adopt(genome, earlier.experiment.genotype, stream) for genome in ranked]
    except ValueError as error:
        raise InputError(f"cannot start from that run: {error}; give the same controller settings") from None
    same_rivals = (
        experiment.rival and earlier.experiment.rival and experiment.rival_kind == earlier.experiment.rival_kind
    )
    tuning = earlier.progress.tuning if experiment.genotype == earlier.experiment.genotype else None
    return Progress(np.array(adopted), rivals=earlier.progress.rivals if same_rivals else None, tuning=tuning)


def carry_on(
    checkpoint: Checkpoint,
    task: Task,
    backend: Backend,
    save: Callable[[Checkpoint], None] = lambda _checkpoint: None,
    keep_going: Callable[[Checkpoint], bool] = lambda _checkpoint: True,
) -> Checkpoint:
    """`keep_going` sees every generation. Finished generations are saved on every way out."""
    experiment = checkpoint.experiment
    evolution = TunedEvolution if is_tuned(experiment) else Evolution
    advance = (
        partial(advance_both, experiment, task, backend)
        if experiment.rival
        else evolution(experiment, task, backend, is_warm=checkpoint.origin.startswith(_WARM_ORIGIN)).advance
    )
    saved_s = -math.inf
    try:
        while not is_over(checkpoint):
            if time.monotonic() - saved_s >= SAVE_EVERY_S:
                save(checkpoint)
                saved_s = time.monotonic()
            progress, generation = advance(checkpoint.progress)
            checkpoint = replace(checkpoint, progress=progress, history=[*checkpoint.history, generation])
            if not keep_going(checkpoint):
                break
    finally:
        save(checkpoint)
    return checkpoint


def is_over(checkpoint: Checkpoint) -> bool:
    experiment, progress = checkpoint.experiment, checkpoint.progress
    solved = progress.champion is not None and experiment.success.stop
    return solved or progress.generation >= experiment.generations


def facing_rivals(checkpoint: Checkpoint) -> Experiment:
    experiment = checkpoint.experiment
    return sides(experiment, checkpoint.progress)[0] if experiment.rival else experiment


def rival_champion(checkpoint: Checkpoint) -> Champion:
    progress = checkpoint.progress
    return Champion(sides(checkpoint.experiment, progress)[1], progress.hall[-1][1], None, progress.generation)


def outcome_of(checkpoint: Checkpoint, task: Task, backend: Backend) -> Outcome:
    """The champion's figures come from a test on trials that decided nothing, not even its success."""
    experiment, progress = facing_rivals(checkpoint), checkpoint.progress
    genome, success, count = progress.champion, True, experiment.success.sets * experiment.trial.count
    evaluations = progress.evaluations + evaluations_in(count)
    if genome is None:
        assert progress.ranked is not None
        genome, success = progress.ranked[0], False
        if progress.abandoned:
            attempts = np.array([genome, *(each for _, each in progress.abandoned)])
            scores = Evaluator(experiment, task, backend)(
                attempts, fresh_trials(experiment.seed, StreamId.RACING, 0, count)
            )
            genome = attempts[best_first(scores.fitness.mean(axis=1))[0]]
            evaluations += len(attempts) * evaluations_in(count)
        if experiment.success.is_set:
            success, trials, _ = validate(experiment, player_of(task, backend, genome), 0)
            evaluations += evaluations_in(trials)
    scores = Evaluator(experiment, task, backend)(genome[None], fresh_trials(experiment.seed, StreamId.TEST, 0, count))
    record = record_of(scores, experiment.trial)
    fitness = record.fitness if math.isfinite(record.fitness) else None
    champion = Champion(experiment, genome, fitness, progress.generation)
    return Outcome(checkpoint, champion, record, success if experiment.success.is_set else None, round(evaluations))

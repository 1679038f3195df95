"""Carry a run in a folder from its last checkpoint to its end."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from evotick_evolution.benches import Bench
from evotick_evolution.champion import Champion
from evotick_evolution.checkpoint import Checkpoint, load_checkpoint
from evotick_evolution.evolution import Evolution, Progress, Purpose, evaluations_in, fresh_trials
from evotick_evolution.experiment import Experiment
from evotick_evolution.judging import Record, record_of
from evotick_evolution.own_fitness import sample_scores
from evotick_evolution.run_folder import RunFolder
from evotick_evolution.tasks.base import Task
from evotick_runtime.errors import InputError
from evotick_sims.fleet import Fleet
from evotick_sims.trials import Trial

SAVE_EVERY_S = 1.0


@dataclass(frozen=True)
class Outcome:
    checkpoint: Checkpoint
    champion: Champion
    record: Record
    success: bool
    evaluations: int


def beginning(experiment: Experiment, task: Task, seed_run: Path | None, on_chip: bool) -> Checkpoint:
    """A run before its first generation. Whatever is wrong with it is raised here."""
    Fleet(experiment.arena, experiment.robot, [Trial((0,))], 1, experiment.trial.step_s, contact_ends=True)
    progress, origin = Progress(), "random genomes"
    if seed_run is not None:
        earlier = load_checkpoint(RunFolder(seed_run).checkpoint_file)
        ranked = earlier.progress.ranked
        if ranked is None or earlier.experiment.controller != experiment.controller:
            raise InputError(
                f"{seed_run} has no population of this controller; give the same controller settings"
            )
        progress, origin = Progress(ranked), f"population {hashlib.sha256(ranked.tobytes()).hexdigest()[:12]}"
    origin += " on a remote chip" if on_chip else ""
    sample = sample_scores(experiment, task.fitness) if experiment.own_fitness else []
    return Checkpoint(experiment, origin, progress, [], sample)


def carry_on(
    checkpoint: Checkpoint,
    task: Task,
    bench: Bench,
    save: Callable[[Checkpoint], None],
    keep_going: Callable[[Checkpoint], bool] = lambda _checkpoint: True,
) -> Outcome:
    """`keep_going` sees every generation. Finished generations are saved on every way out."""
    experiment = checkpoint.experiment
    is_seeded = checkpoint.origin.startswith("population")
    evolution = Evolution(experiment, replace(task, warm_up=None) if is_seeded else task, bench)
    saved_s = -math.inf
    try:
        while not _is_over(checkpoint):
            if time.monotonic() - saved_s >= SAVE_EVERY_S:
                save(checkpoint)
                saved_s = time.monotonic()
            progress, generation = evolution.advance(checkpoint.progress)
            checkpoint = replace(checkpoint, progress=progress, history=[*checkpoint.history, generation])
            if not keep_going(checkpoint):
                break
    finally:
        save(checkpoint)
    return _outcome(checkpoint, evolution)


def _is_over(checkpoint: Checkpoint) -> bool:
    experiment, progress = checkpoint.experiment, checkpoint.progress
    solved = progress.champion is not None and experiment.success.stop
    return solved or progress.generation >= experiment.generations


def _outcome(checkpoint: Checkpoint, evolution: Evolution) -> Outcome:
    experiment, progress = checkpoint.experiment, checkpoint.progress
    genome, record, evaluations = progress.champion, progress.record, progress.evaluations
    success = genome is not None
    if genome is None or record is None:
        assert progress.ranked is not None
        # A winner's score in its own generation is partly luck, so it is measured afresh.
        genome, count = progress.ranked[0], experiment.success.sets * experiment.trial.count
        trials = fresh_trials(experiment.seed, Purpose.CHECK, 0, count)
        record = record_of(evolution.score(genome[None], trials), experiment.trial.count)
        evaluations += evaluations_in(count)
        success = record.meets(experiment.success)
    fitness = record.fitness if math.isfinite(record.fitness) else None
    champion = Champion(experiment, genome, fitness, progress.generation)
    return Outcome(checkpoint, champion, record, success, round(evaluations))

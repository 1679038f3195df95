"""A chunk of one run. All that it needs arrives with it, and all that it makes goes back."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec

from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.checkpoint import packed, unpacked
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loop import first_checkpoint, is_over, outcome_of, run_generations
from evotick_evolution.studies.attachments import Attachments, unpacked_here
from evotick_evolution.studies.plan import Test
from evotick_evolution.tasks.base import Task

CHUNK_S = 15.0
"""The most work that an interruption loses, on each worker."""

TestRunner = Callable[[Champion, Test], Mapping[str, Any]]


class Finished(msgspec.Struct, frozen=True):
    success: bool | None
    generations: int
    evaluations: int
    fitness: float | None
    reached: float
    crash_rate: float
    curve: list[tuple[int, int, float | None, float | None]]
    """Each generation on the task: its number, the evaluations so far, the best score and the mean."""
    tests: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    task: Task
    checkpoint: bytes | None
    earlier: bytes | None
    """The last checkpoint of the stage before."""
    tests: Sequence[Test]
    run_test: TestRunner
    attachments: Attachments
    definitions: object = None
    """Objects whose classes and names the worker must know, to read the checkpoints."""


class Chunk(NamedTuple):
    checkpoint: bytes
    champion: bytes | None = None
    finished: Finished | None = None


def work_on(job: Job) -> Chunk:
    experiment, until_s = unpacked_here(job.experiment, job.attachments), time.monotonic() + CHUNK_S
    task = job.task
    if job.checkpoint:
        checkpoint = replace(unpacked(job.checkpoint, "a run's checkpoint"), experiment=experiment)
    else:
        checkpoint = first_checkpoint(
            experiment, unpacked(job.earlier, "a stage's checkpoint") if job.earlier else None
        )
    with LocalBackend(1) as backend:
        checkpoint = run_generations(checkpoint, task, backend, keep_going=lambda _: time.monotonic() < until_s)
        stored = packed(replace(checkpoint, experiment=job.experiment))
        if not is_over(checkpoint):
            return Chunk(stored)
        outcome = outcome_of(checkpoint, task, backend)
    champion, summary = outcome.champion, outcome.summary
    tests = {
        test.name: dict(job.run_test(_moved(champion, unpacked_here(test.experiment, job.attachments)), test))
        for test in job.tests
    }
    curve = [(g.generation, g.evaluations, g.best, g.mean) for g in checkpoint.history if g.stage == "task"]
    figures = (
        champion.generation,
        outcome.evaluations,
        champion.fitness,
        summary.reached,
        summary.crashes / summary.trials,
    )
    return Chunk(stored, _moved(champion, job.experiment).encoded(), Finished(outcome.success, *figures, curve, tests))


def _moved(champion: Champion, experiment: Experiment) -> Champion:
    """The same genome, with the same rivals, under other settings."""
    if experiment.rival and champion.experiment.rival:
        rival = msgspec.structs.replace(experiment.rival, genomes=champion.experiment.rival.genomes)
        experiment = msgspec.structs.replace(experiment, rival=rival)
    return replace(champion, experiment=experiment)

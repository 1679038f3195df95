"""Two populations, each scored against the other's hall of fame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import Rival
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.kinds.base import Genome
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.generation import Evolution
from evotick_evolution.searches.state import Generation, Progress, StreamId, fresh_trials
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats, Indices

_TOURNAMENT_SIZE = 40


def facing(experiment: Experiment, rivals: Sequence[Genome]) -> Experiment:
    assert experiment.rival
    genomes = tuple(experiment.rival_kind.stored(genome) for genome in rivals)
    return structs.replace(experiment, rival=structs.replace(experiment.rival, genomes=genomes))


def swapped(experiment: Experiment) -> Experiment:
    """The same contest from the other side."""
    assert experiment.rival
    role = "predator" if experiment.rival.role == "prey" else "prey"
    rival = Rival(role, experiment.robot, experiment.controller.inputs, experiment.controller)  # type: ignore[arg-type]
    return structs.replace(experiment, robot=experiment.rival.robot, controller=experiment.rival_kind, rival=rival)


def sides(experiment: Experiment, progress: Progress) -> tuple[Experiment, Experiment]:
    """Each species against the other's latest champions, one for each trial."""
    recent = progress.hall[-experiment.trial.count :]
    return facing(experiment, [pair[1] for pair in recent]), facing(swapped(experiment), [pair[0] for pair in recent])


def advance_both(experiment: Experiment, task: Task, backend: Backend, last: Progress) -> tuple[Progress, Generation]:
    own_side, other_side = sides(experiment, last)
    own, summary = Evolution(own_side, task, backend).advance(last)
    before = Progress(last.rivals, last.generation, own.evaluations)
    other, rival = Evolution(other_side, task, backend, species=1).advance(before)
    assert own.ranked is not None and other.ranked is not None
    hall = [*last.hall, (own.ranked[0].copy(), other.ranked[0].copy())]
    traits = {**summary.traits, "rival_best": rival.best, "rival_mean": rival.mean}
    progress = replace(own, evaluations=other.evaluations, rivals=other.ranked, hall=hall)
    return progress, summary._replace(evaluations=rival.evaluations, traits=traits)


def master_tournament(
    experiment: Experiment, task: Task, backend: Backend, progress: Progress
) -> tuple[Indices, Floats]:
    """Return some generations, and the score of each one's champion (a row) against each one's rival."""
    places = np.unique(np.linspace(0, len(progress.hall) - 1, _TOURNAMENT_SIZE).round().astype(np.int64))
    own, rivals = zip(*(progress.hall[place] for place in places.tolist()), strict=True)
    trials = fresh_trials(0, StreamId.EVALUATION, 0, len(places))
    return places + 1, Evaluator(facing(experiment, rivals), task, backend)(np.array(own), trials).fitness

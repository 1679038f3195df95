"""One generation of the default search when it tunes: filters, then the warm-up, then practice, then the task."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np
from msgspec import structs
from numpy.random import Generator

from evotick_evolution.envs.open_loop import POSE_CASES, POSES_A_CASE, Probe, case_trials, commands_and_inputs, pose_env
from evotick_evolution.envs.scenario import Success
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.evaluation.scores import Scores, averaged, best_first
from evotick_evolution.evaluation.summary import record_of
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.generation import Evolution, breeding_stream
from evotick_evolution.searches.nes import Tuner, untuned
from evotick_evolution.searches.state import Generation, Progress, StreamId, evaluations_in, fresh_trials
from evotick_evolution.tasks.base import Pretraining
from evotick_runtime.arrays import Floats
from evotick_runtime.logs import log

_FILTER_SHARE = 0.6
"""Of the warm-up's generations."""
_PROBES_EVERY, _WARM_UP_PROBES_EVERY = 30, 12
_PROBED_TRIALS = 48
_TRIAL_SETS, _LANES = 2, 8
_EARLY_S = 12.0
_FORWARD_WEIGHT = 0.6


def is_tuned(experiment: Experiment) -> bool:
    is_lone_robot = experiment.arena is not None and experiment.rival is None
    return experiment.search.tactics().tuning and is_lone_robot and experiment.controller.is_tunable()


class _Attempt(NamedTuple):
    """In generations, from its start."""

    age: int
    warm_up_end: int
    practice_end: int


class TunedEvolution(Evolution):
    def advance(self, last: Progress) -> tuple[Progress, Generation]:
        progress = replace(self._afresh_if_stuck(last), generation=last.generation + 1)
        attempt = self._attempt(progress)
        is_preparing = attempt.age <= attempt.practice_end
        place = self._practice if is_preparing and attempt.practice_end > attempt.warm_up_end else self
        progress, fitness = place._step(progress, attempt)
        return progress, self._summary(progress, "warm-up" if is_preparing else "task", fitness)

    @cached_property
    def _practice(self) -> "TunedEvolution":
        """Nothing counts as a success there."""
        assert self._task.easier
        easier = structs.replace(cast(Experiment, self._task.easier(self._experiment)), success=Success())
        return TunedEvolution(easier, self._task, self._backend)

    def _attempt(self, progress: Progress) -> _Attempt:
        is_cold = not self._is_warm or bool(progress.abandoned)
        warm_up = self._tactics.warm_up_generations if is_cold and self._warm_up else 0
        practice = self._tactics.practice_generations if is_cold and self._task.easier else 0
        start = progress.abandoned[-1][0] if progress.abandoned else 0
        return _Attempt(progress.generation - start, warm_up, warm_up + practice)

    def _afresh_if_stuck(self, progress: Progress) -> Progress:
        """The longer that an attempt has had, the nearer to success it must be."""
        experiment, attempt, bar = self._experiment, self._attempt(progress), self._experiment.success
        looks, rest = divmod(attempt.age - attempt.practice_end, self._tactics.patience or math.inf)
        if looks < 1 or rest or progress.champion is not None or bar.fitness is None:
            return progress
        assert progress.ranked is not None
        centre = progress.ranked[0]
        trials = fresh_trials(experiment.seed, StreamId.RACING, progress.generation, bar.sets * experiment.trial.count)
        record = record_of(self.score(centre[None], trials), experiment.trial)
        progress = replace(progress, evaluations=progress.evaluations + evaluations_in(len(trials)))
        if record.fitness >= bar.fitness - abs(bar.fitness) * self._tactics.shortfall / looks:
            return progress
        log.info("starting afresh", generation=progress.generation, fitness=round(record.fitness, 3))
        abandoned = [*progress.abandoned, (progress.generation, centre)]
        return replace(progress, ranked=None, tuning=None, abandoned=abandoned)

    def _step(self, progress: Progress, attempt: _Attempt) -> tuple[Progress, Floats]:
        stream = breeding_stream(self._experiment, progress.generation)
        warm_up = self._warm_up if attempt.age <= attempt.warm_up_end else None
        if warm_up and warm_up.filters and attempt.age <= _FILTER_SHARE * attempt.warm_up_end:
            return self._choose_filters(progress, replace(warm_up, score=warm_up.filters), stream)
        progress = progress if progress.tuning else self._wire_up(progress, warm_up, stream)
        assert progress.tuning
        if attempt.age - 1 in (attempt.warm_up_end, attempt.practice_end):
            progress = replace(progress, tuning=progress.tuning._replace(age=0))
        return self._tune(self._probed_if_due(progress, warm_up, stream), warm_up, stream)

    def _parent(self, progress: Progress, stream: Generator) -> Genome:
        return self._experiment.genotype.blank(stream) if progress.ranked is None else progress.ranked[0]

    def _choose_filters(self, progress: Progress, warm_up: Pretraining, stream: Generator) -> tuple[Progress, Floats]:
        experiment, parent = self._experiment, self._parent(progress, stream)
        children = [experiment.genotype.vary_eyes(parent, stream) for _ in range(experiment.search.population - 1)]
        return self._ranked_by_warm_up(progress, warm_up, np.array([*children, parent]))

    def _wire_up(self, progress: Progress, warm_up: Pretraining | None, stream: Generator) -> Progress:
        experiment, parent = self._experiment, self._parent(progress, stream)
        genomes = np.array([experiment.genotype.tunable(parent, stream) for _ in range(experiment.search.population)])
        progress = (
            self._ranked_by_warm_up(progress, warm_up, genomes)[0] if warm_up else replace(progress, ranked=genomes)
        )
        assert progress.ranked is not None
        return replace(progress, tuning=untuned(experiment.genotype.parameters(progress.ranked[0])))

    def _tuner(self, progress: Progress) -> tuple[Tuner, Callable[[Floats], Genomes]]:
        """Also what makes genomes of its values."""
        assert progress.ranked is not None and progress.tuning
        genotype, genome = self._experiment.genotype, progress.ranked[0]
        return Tuner(genotype.parameters(genome), progress.tuning), partial(genotype.with_parameters, genome)

    def _probed_if_due(self, progress: Progress, warm_up: Pretraining | None, stream: Generator) -> Progress:
        assert progress.tuning
        if progress.tuning.age % (_WARM_UP_PROBES_EVERY if warm_up else _PROBES_EVERY):
            return progress
        experiment, (tuner, with_parameters) = self._experiment, self._tuner(progress)
        genomes = with_parameters(probes := tuner.probes(stream))
        evaluations = progress.evaluations + len(genomes)
        if warm_up:
            probe = warm_up.probe(experiment)
        else:
            trials = fresh_trials(experiment.seed, StreamId.PROBING, progress.generation, _PROBED_TRIALS)
            poses = _lived_poses(self.score.trajectory(genomes[0], trials), stream)
            probe = Probe(partial(pose_env, poses), case_trials(POSE_CASES, experiment.seed), commands_and_inputs)
            evaluations += evaluations_in(len(trials))
        answers = self.score.probe(probe, genomes)
        return replace(progress, tuning=tuner.probed(probes, steering_of(answers)), evaluations=evaluations)

    def _tune(self, progress: Progress, warm_up: Pretraining | None, stream: Generator) -> tuple[Progress, Floats]:
        experiment, (tuner, with_parameters) = self._experiment, self._tuner(progress)
        pairs, scores = tuner.pairs(experiment.search.population // 2, stream), None
        children = with_parameters(pairs.reshape(2 * len(pairs), -1))
        if warm_up:
            merits = fitness = self._warm_up_scores(warm_up, children)
        else:
            scores = self._try(children, progress.generation)
            merits = (scores.shaped if self._tactics.shaped else scores.fitness).mean(axis=1)
            fitness = averaged(scores.fitness, experiment.trial.average)
        progress = replace(
            progress,
            ranked=np.vstack([with_parameters(tuner.centre()[None]), children[best_first(merits)]]),
            evaluations=progress.evaluations + len(children) * evaluations_in(scores.fitness.shape[1] if scores else 1),
            tuning=tuner.moved(pairs, merits.reshape(-1, 2)),
        )
        return (self._consider_centre(progress, scores) if scores else progress), fitness

    def _try(self, children: Genomes, generation: int) -> Scores:
        """The two of a pair meet the same trials, as many as fill the lanes of the chip model."""
        count = -(-self._experiment.trial.count // _LANES) * _LANES
        trials = fresh_trials(self._experiment.seed, StreamId.TRAINING, generation, _TRIAL_SETS * count)
        groups = np.array_split(children.reshape(len(children) // 2, 2, -1), min(_TRIAL_SETS, len(children) // 2))
        parts = [self.score(np.vstack(list(group)), trials[n::_TRIAL_SETS]) for n, group in enumerate(groups)]
        return Scores._make(np.vstack(columns) for columns in zip(*parts, strict=True))

    def _consider_centre(self, progress: Progress, scores: Scores) -> Progress:
        """It is usually better than its children, so it is a candidate once the better half of them would be."""
        assert progress.ranked is not None
        better = best_first(scores.fitness.mean(axis=1))[: len(scores.fitness) // 2]
        pooled = Scores._make(column[better].reshape(1, -1) for column in scores)
        return self._consider(progress, progress.ranked[0], pooled)


def _lived_poses(run: Trajectory, stream: Generator) -> Floats:
    """Mostly from early in the trials, or a robot that has arrived would fill them all."""
    weights = np.exp(-run.lived(run.t_s) / _EARLY_S)
    chosen = stream.choice(len(weights), (POSE_CASES, POSES_A_CASE), p=weights / weights.sum())
    return np.stack([run.lived(run.x_cm), run.lived(run.y_cm), run.lived(run.heading_rad) % math.tau])[:, chosen]


def steering_of(answers: Floats) -> Floats:
    """A row for each genome, whose length is a root mean square of its commands. Turning counts more than speed."""
    left, right = (answers[..., wheel].reshape(len(answers), -1) for wheel in range(2))
    return np.asarray(np.hstack([_FORWARD_WEIGHT * (left + right), right - left]) / 2 / left.shape[1] ** 0.5)

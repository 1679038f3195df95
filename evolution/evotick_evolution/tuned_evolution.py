"""One generation of the default search when it tunes: filters, then the warm-up, then practice, then the task."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from msgspec import structs
from numpy.random import Generator

from evotick_evolution.champion import Champion
from evotick_evolution.evolution import Evolution, breeding_stream
from evotick_evolution.experiment import Experiment, Success
from evotick_evolution.judging import record_of
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.probing import GLANCES, LANES, glance
from evotick_evolution.progress import Generation, Progress, Purpose, evaluations_in, fresh_trials
from evotick_evolution.scores import Scores, averaged, best_first
from evotick_evolution.scoring import warm_up_scores
from evotick_evolution.searches.tuning import Tuner, untuned
from evotick_evolution.tasks.base import WarmUp
from evotick_evolution.traces import traces_of
from evotick_runtime.arrays import Floats
from evotick_runtime.logs import log
from evotick_sims.trials import Trial

_FILTER_SHARE = 0.6
"""Of the warm-up's generations."""
_PROBE_EVERY = {"warm-up": 12, "task": 30}
_PROBED_TRIALS, _EARLY_STEPS_S = 48, 12.0
_FORWARD_WEIGHT = 0.6
"""Turning matters more than speed."""
_TRIAL_SETS = 2


def is_tuned(experiment: Experiment) -> bool:
    is_lone_robot = experiment.arena is not None and experiment.rival is None
    return experiment.search.tactics().tuning and is_lone_robot and experiment.controller.is_tunable()


class TunedEvolution(Evolution):
    def advance(self, last: Progress) -> tuple[Progress, Generation]:
        progress = replace(self._afresh_if_stuck(last), generation=last.generation + 1)
        since_start, warm_end, practice_end = self._attempt(progress)
        stream = breeding_stream(self._experiment, progress.generation)
        place = self._practice if since_start <= practice_end and practice_end > warm_end else self
        stage = "warm-up" if since_start <= warm_end else "task"
        if self._warm_up and self._warm_up.filters and since_start <= _FILTER_SHARE * warm_end:
            progress, fitness = place._choose_filters(
                progress, replace(self._warm_up, score=self._warm_up.filters), stream
            )
        else:
            progress = progress if progress.tuning else place._wire_up(progress, stage, stream)
            assert progress.tuning
            if since_start - 1 in (warm_end, practice_end):
                progress = replace(progress, tuning=progress.tuning._replace(age=0))
            progress, fitness = place._tune(progress, stage, stream)
        return progress, self._summary(progress, "task" if since_start > practice_end else "warm-up", fitness)

    @cached_property
    def _practice(self) -> "TunedEvolution":
        """Nothing counts as a success there."""
        assert self._task.easier
        return TunedEvolution(
            structs.replace(self._task.easier(self._experiment), success=Success()), self._task, self._bench
        )

    def _attempt(self, progress: Progress) -> tuple[int, int, int]:
        """How many generations it has had, and after how many the warm-up and the practice are over."""
        is_cold, tactics = not self._is_warm or bool(progress.abandoned), self._tactics
        start = progress.abandoned[-1][0] if progress.abandoned else 0
        warm_end = tactics.warm_up_generations * (is_cold and self._warm_up is not None)
        return (
            progress.generation - start,
            warm_end,
            warm_end + tactics.practice_generations * (is_cold and self._task.easier is not None),
        )

    def _afresh_if_stuck(self, progress: Progress) -> Progress:
        """The longer that an attempt has had, the nearer to success it must be."""
        experiment, patience, bar = self._experiment, self._tactics.patience, self._experiment.success
        since_start, _, practice_end = self._attempt(progress)
        age = since_start - practice_end
        if not (patience and age > 0) or age % patience or progress.champion is not None or bar.fitness is None:
            return progress
        assert progress.ranked is not None
        centre, trials = (
            progress.ranked[0],
            fresh_trials(experiment.seed, Purpose.FINAL, progress.generation, bar.sets * experiment.trial.count),
        )
        record = record_of(self.score(centre[None], trials), experiment.trial)
        progress = replace(progress, evaluations=progress.evaluations + evaluations_in(len(trials)))
        if record.fitness >= bar.fitness - abs(bar.fitness) * self._tactics.shortfall * patience / age:
            return progress
        log.info("starting afresh", generation=progress.generation, fitness=round(record.fitness, 3))
        abandoned = [*progress.abandoned, (progress.generation, centre)]
        return replace(progress, ranked=None, tuning=None, abandoned=abandoned)

    def _parent(self, progress: Progress, stream: Generator) -> Genome:
        return self._experiment.genotype.blank(stream) if progress.ranked is None else progress.ranked[0]

    def _choose_filters(self, progress: Progress, warm_up: WarmUp, stream: Generator) -> tuple[Progress, Floats]:
        experiment, parent = self._experiment, self._parent(progress, stream)
        children = [experiment.genotype.vary_eyes(parent, stream) for _ in range(experiment.search.population - 1)]
        return self._ranked_by_warm_up(progress, warm_up, np.array([*children, parent]))

    def _wire_up(self, progress: Progress, stage: str, stream: Generator) -> Progress:
        experiment, parent = self._experiment, self._parent(progress, stream)
        genomes = np.array([experiment.genotype.tunable(parent, stream) for _ in range(experiment.search.population)])
        if self._warm_up and stage == "warm-up":
            progress, _ = self._ranked_by_warm_up(progress, self._warm_up, genomes)
        else:
            progress = replace(progress, ranked=genomes)
        assert progress.ranked is not None
        return replace(progress, tuning=untuned(experiment.genotype.dials(progress.ranked[0])))

    def _tune(self, progress: Progress, stage: str, stream: Generator) -> tuple[Progress, Floats]:
        assert progress.ranked is not None and progress.tuning
        genotype, tuning, evaluations = self._experiment.genotype, progress.tuning, progress.evaluations
        dials, dialled = genotype.dials(progress.ranked[0]), partial(genotype.dialled, progress.ranked[0])
        if tuning.age % _PROBE_EVERY[stage] == 0:
            tuner = Tuner(dials, tuning)
            commands, cost = self._commands(dialled(probes := tuner.probes(stream)), progress, stage, stream)
            tuning, evaluations = tuner.probed(probes, commands), evaluations + cost
        tuner = Tuner(dials, tuning)
        pairs = tuner.pairs(self._experiment.search.population // 2, stream)
        children, centre = dialled(pairs.reshape(2 * len(pairs), -1)), dialled(tuner.centre()[None])
        if stage == "warm-up":
            assert self._warm_up
            merits = fitness = warm_up_scores(self._experiment, self._warm_up, self._bench, children)
            evaluations += len(children)
        else:
            scores = self._try(children, progress.generation)
            merits = (scores.shaped if self._tactics.shaped else scores.fitness).mean(axis=1)
            fitness = averaged(scores.fitness, self._experiment.trial.average)
            evaluations += len(children) * evaluations_in(scores.fitness.shape[1])
        progress = replace(
            progress,
            ranked=np.vstack([centre, children[best_first(merits)]]),
            evaluations=evaluations,
            tuning=tuner.moved(pairs, merits.reshape(-1, 2)),
        )
        return (self._consider_centre(progress, scores) if stage == "task" else progress), fitness

    def _try(self, children: Genomes, generation: int) -> Scores:
        """The two of a pair meet the same trials, as many as fill the lanes of the chip model."""
        count = -(-self._experiment.trial.count // LANES) * LANES
        trials = fresh_trials(self._experiment.seed, Purpose.TRAINING, generation, _TRIAL_SETS * count)
        groups = np.array_split(children.reshape(len(children) // 2, 2, -1), min(_TRIAL_SETS, len(children) // 2))
        parts = [self.score(np.vstack(list(group)), trials[n::_TRIAL_SETS]) for n, group in enumerate(groups)]
        return Scores._make(np.vstack(columns) for columns in zip(*parts, strict=True))

    def _consider_centre(self, progress: Progress, scores: Scores) -> Progress:
        """It is usually better than its children, so it is a candidate once the better half of them would be."""
        assert progress.ranked is not None
        better = best_first(scores.fitness.mean(axis=1))[: len(scores.fitness) // 2]
        return self._consider(
            progress, progress.ranked[0], Scores._make(column[better].reshape(1, -1) for column in scores)
        )

    def _commands(self, probes: Genomes, progress: Progress, stage: str, stream: Generator) -> tuple[Floats, float]:
        """What each probe asks of the wheels where the first of them goes; and the evaluations that this took."""
        experiment = self._experiment
        if stage == "warm-up":
            assert self._warm_up
            work, cost = self._warm_up.respond, 0.0
        else:
            trials = fresh_trials(experiment.seed, Purpose.PROBING, progress.generation, _PROBED_TRIALS)
            work, cost = partial(glance, self._poses(probes[0], trials, stream)), evaluations_in(len(trials))
        lanes = [Trial((experiment.seed, lane)) for lane in range(LANES)]
        (answers,) = self._bench.run(experiment, work, probes, lanes)
        left, right = (answers[..., wheel].reshape(len(probes), -1) for wheel in range(2))
        return np.hstack([_FORWARD_WEIGHT * (left + right), right - left]) / 2 / left.shape[1] ** 0.5, cost + len(
            probes
        )

    def _poses(self, genome: Genome, trials: Sequence[Trial], stream: Generator) -> Floats:
        """Mostly from early in the trials, or a robot that has arrived would fill them all."""
        traces = traces_of(Champion(self._experiment, genome), self._bench, trials)
        t_s, x_cm, y_cm, heading_deg = (
            np.concatenate([trace.columns[name] for trace in traces]) for name in ("t_s", "x_cm", "y_cm", "heading_deg")
        )
        weights = np.exp(-t_s / _EARLY_STEPS_S)
        chosen = stream.choice(len(t_s), (LANES, GLANCES), p=weights / weights.sum())
        return np.stack([x_cm, y_cm, np.radians(heading_deg)])[:, chosen]

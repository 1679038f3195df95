"""Tell two spoken words apart: Garvie et al. (2020), section 7."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evotick_evolution.envs.trajectory import step_sum
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.voice.hearing import Hearing, hear_trials
from evotick_evolution.tasks.voice.vocabulary import with_vocabulary
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

_MARGIN_V = 0.4


def fitness(run: Hearing) -> Floats:
    """Eq. 11."""
    errors = np.square((run.wanted_v - run.output_v) / SUPPLY_V) * run.running
    return np.asarray(1 - step_sum(errors) / run.running.sum(axis=0))


def reached(run: Hearing) -> Floats:
    """The share of words that are labelled rightly."""
    return np.asarray((run.margins_v() > 0).mean(axis=0))


def _shaped(run: Hearing, scores: Floats) -> Floats:
    """The label comes from a word's mean output, which Eq. 11 rewards only weakly."""
    return step_sum(-np.logaddexp(0, -run.margins_v() / _MARGIN_V)) / len(run.word_ends)


class _VoiceTask(Task):
    def prepare(self, experiment: Experiment) -> Experiment:
        return with_vocabulary(experiment)

    def play(
        self, experiment: Experiment, controllers: BatchController, genomes: Genomes, trials: Sequence[Trial]
    ) -> Hearing:
        return hear_trials(experiment, controllers, len(genomes), trials)


VOICE = _VoiceTask([Path(__file__).with_name("voice.toml")], fitness, reached, _shaped)

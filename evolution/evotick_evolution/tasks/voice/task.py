"""Tell two spoken words apart: Garvie et al. (2020), section 7."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.scenario import BUCKET_NAMES, AnyScenario, Scenario, check_channels
from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.voice.hearing import GAP_FRAMES, mean_outputs_v, output_v, word_env, word_spans
from evotick_evolution.tasks.voice.vocabulary import utterances_of, with_vocabulary
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_sims.trials import Trial

_MARGIN_V = 0.4
_GAP_DEVIATION = 1.5
_FRAMES_A_WORD = 32
"""With its gap, roughly. A trial's duration sets how many words it has."""


def fitness(run: Trajectory) -> Floats:
    """Eq. 11."""
    errors = np.square((run["wanted_v"] - output_v(run)) / SUPPLY_V) * run.running
    return np.asarray(1 - step_sum(errors) / run.running.sum(axis=0))


@lru_cache(maxsize=1)
def _margins_v(run: Trajectory) -> Floats:
    """How far each word's mean output is on the right side of half the supply."""
    starts, ends = word_spans(run)
    is_high = np.take_along_axis(run["wanted_v"], starts, 0) > SUPPLY_V / 2
    return np.asarray((mean_outputs_v(run, starts, ends) - SUPPLY_V / 2) * np.where(is_high, 1, -1))


def reached(run: Trajectory) -> Floats:
    """The share of words that are labelled rightly."""
    return np.asarray((_margins_v(run) > 0).mean(axis=0))


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    """The label comes from a word's mean output, which Eq. 11 rewards only weakly."""
    losses = np.logaddexp(0, -_margins_v(run) / _MARGIN_V)
    return -step_sum(losses) / len(losses)


class _VoiceTask(Task):
    def check_channels(self, scenario: Scenario) -> None:
        check_channels(scenario.controller, BUCKET_NAMES, ["word"])

    def prepare(self, scenario: AnyScenario) -> AnyScenario:
        return with_vocabulary(scenario)

    def make_env(self, scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]) -> tuple[BatchEnv, int]:
        assert scenario.voice
        words, count = utterances_of(scenario.voice), max(scenario.trial.steps // _FRAMES_A_WORD, 2)
        scripts = []
        for stream in (trial.stream() for trial in trials):
            labels = stream.permutation(np.arange(count) + stream.integers(2)) % 2
            gaps = np.maximum(np.rint(stream.normal(GAP_FRAMES, _GAP_DEVIATION, count)), 1).astype(np.int64)
            picks = [words[label][stream.integers(len(words[label]))] for label in labels]
            scripts.append(list(zip(gaps.tolist(), picks, labels.tolist(), strict=True)))
        longest = count * (2 * GAP_FRAMES + max(len(utterance) for word in words for utterance in word))
        return word_env(scenario, len(genomes), scripts, longest)

    def columns(self, run: Trajectory) -> dict[str, Floats]:
        return {name: run[name] for name in (*BUCKET_NAMES, "wanted_v")} | {"output_v": output_v(run)}


VOICE = _VoiceTask([Path(__file__).with_name("voice.toml")], fitness, reached, _shaped)

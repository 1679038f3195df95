"""Words as the stimuli of an open-loop environment."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.open_loop import Stimuli
from evotick_evolution.envs.scenario import BUCKET_NAMES, Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.chip import SUPPLY_V, command_to_volts
from evotick_runtime.errors import InputError

GAP_FRAMES = 10

ScriptedWord = tuple[int, Floats, int]
"""The frames of silence before a word, its buckets, and its label."""


def word_env(
    scenario: Scenario, copies: int, scripts: Sequence[Sequence[ScriptedWord]], steps: int
) -> tuple[BatchEnv, int]:
    """Each copy hears each script. All scripts have as many words, and none is longer than `steps` frames.

    The variable `wanted_v` holds from a word's start until the next one's, and `speaking` only during the word.
    """
    if not (scenario.voice and scenario.voice.gains):
        raise InputError("voice.gains is empty; it must hold the gains that the controller was evolved with")
    buckets, ends = np.zeros((steps, len(BUCKET_NAMES), len(scripts))), np.zeros(len(scripts), np.int64)
    wanted_v, speaking = np.zeros((2, steps + 1, len(scripts)))
    for column, script in enumerate(scripts):
        for gap, frames, label in script:
            start = ends[column] + gap
            ends[column] = end = start + len(frames)
            buckets[start:end, :, column] = np.minimum(frames * scenario.voice.gains, 1)
            wanted_v[start:, column], speaking[start:end, column] = label * SUPPLY_V, 1
    return Stimuli(scenario, BUCKET_NAMES, buckets, copies, ends, {"wanted_v": wanted_v, "speaking": speaking}), steps


@lru_cache(maxsize=1)
def output_v(run: Trajectory) -> Floats:
    return np.asarray(command_to_volts(np.clip(run["word"], -1, 1)) * run.running)


def word_spans(run: Trajectory) -> tuple[Indices, Indices]:
    """Shape (words, listeners): the first step of each word, and the one after its last."""
    changes = np.diff(run["speaking"].T > 0, prepend=False, append=False)
    starts, ends = (np.flatnonzero(changes) % changes.shape[1]).reshape(len(changes), -1, 2).T
    return starts, ends


def mean_outputs_v(run: Trajectory, starts: Indices, ends: Indices) -> Floats:
    """Shape (words, listeners). A word's label depends on nothing else. None starts on the first step."""
    totals = output_v(run).cumsum(axis=0)
    return np.asarray(
        (np.take_along_axis(totals, ends - 1, 0) - np.take_along_axis(totals, starts - 1, 0)) / (ends - starts)
    )

"""Stream words into a batch of controllers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.voice.settings import BUCKET_NAMES
from evotick_evolution.tasks.voice.vocabulary import utterances_of
from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.chip import SUPPLY_V, command_to_volts
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

GAP_FRAMES, _GAP_DEVIATION = 10, 1.5
_FRAMES_A_WORD = 32
"""With its gap, roughly. A trial's duration sets how many words it has."""

ScriptedWord = tuple[int, Floats, int]
"""The frames of silence before a word, its buckets, and its label."""


@dataclass(frozen=True)
class Hearing:
    """Steps or words are the first axis, and listeners the last."""

    buckets: Floats
    output_v: Floats
    wanted_v: Floats
    """From a word's start until the next one's."""
    running: Flags
    word_starts: Indices
    word_ends: Indices

    def means_v(self) -> Floats:
        """Each word's mean output, which is all that its label depends on."""
        totals = np.vstack([np.zeros(self.output_v.shape[1]), self.output_v.cumsum(axis=0)])
        ends, starts = (np.take_along_axis(totals, steps, 0) for steps in (self.word_ends, self.word_starts))
        return np.asarray((ends - starts) / (self.word_ends - self.word_starts))

    def margins_v(self) -> Floats:
        """How far each word's mean output is on the right side of half the supply."""
        wanted_v = np.take_along_axis(self.wanted_v, self.word_starts, 0)
        return np.asarray((self.means_v() - SUPPLY_V / 2) * np.sign(wanted_v - SUPPLY_V / 2))

    @property
    def crashed(self) -> Flags:
        return np.zeros(self.running.shape[1], np.bool_)

    def squares_visited(self) -> Indices:
        return np.zeros(self.running.shape[1], np.int64)

    def table(self) -> dict[str, Floats]:
        buckets = dict(zip(BUCKET_NAMES, self.buckets.swapaxes(0, 1), strict=True))
        return buckets | {"wanted_v": self.wanted_v, "output_v": self.output_v}


def hear_trials(experiment: Experiment, controllers: BatchController, copies: int, trials: Sequence[Trial]) -> Hearing:
    assert experiment.voice
    utterances, count = utterances_of(experiment.voice), max(experiment.trial.steps // _FRAMES_A_WORD, 2)
    scripts = []
    for trial in trials:
        stream = trial.stream()
        labels = stream.permutation(np.arange(count) + stream.integers(2)) % 2
        gaps = np.maximum(np.rint(stream.normal(GAP_FRAMES, _GAP_DEVIATION, count)), 1).astype(np.int64)
        picks = [utterances[label][stream.integers(len(utterances[label]))] for label in labels]
        scripts.append(list(zip(gaps.tolist(), picks, labels.tolist(), strict=True)))
    longest = count * (2 * GAP_FRAMES + max(len(utterance) for word in utterances for utterance in word))
    return hear(experiment, controllers, copies, scripts, longest)


def hear(
    experiment: Experiment,
    controllers: BatchController,
    copies: int,
    scripts: Sequence[Sequence[ScriptedWord]],
    room: int,
) -> Hearing:
    """Each copy hears each script. All scripts have as many words, and none is longer than `room` frames."""
    from evotick_runtime.controllers.input_map import InputMap

    assert experiment.voice
    if not experiment.voice.gains:
        raise InputError("voice.gains is empty; it must hold the gains that the controller was evolved with")
    buckets, wanted_v = np.zeros((room, len(BUCKET_NAMES), len(scripts))), np.zeros((room, len(scripts)))
    spans = np.zeros((2, len(scripts[0]), len(scripts)), np.int64)
    for column, script in enumerate(scripts):
        end = 0
        for word, (gap, frames, label) in enumerate(script):
            spans[:, word, column] = start, end = end + gap, end + gap + len(frames)
            buckets[start:end, :, column] = np.minimum(frames * experiment.voice.gains, 1)
            wanted_v[start:, column] = label * SUPPLY_V
    buckets, wanted_v, spans = np.tile(buckets, copies), np.tile(wanted_v, copies), np.tile(spans, copies)
    running = np.arange(room)[:, None] < spans[1, -1]
    commands, input_map = (
        np.ones(running.shape),
        InputMap(experiment.controller.inputs, BUCKET_NAMES, running.shape[1]),
    )
    for step in range(spans.max()):
        commands[step] = controllers.act(input_map(buckets[step]), float(experiment.trial.step_s), running[step])[0]
    return Hearing(buckets, command_to_volts(np.clip(commands, -1, 1)) * running, wanted_v, running, *spans)

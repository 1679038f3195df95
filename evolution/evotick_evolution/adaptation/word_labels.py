"""Label single words with a champion."""

from collections.abc import Sequence
from functools import partial

from evotick_evolution.evaluation.backends import Backend, Columns
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.voice.hearing import GAP_FRAMES, hear
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial


def check_hears(champion: Champion) -> tuple[str, ...]:
    """Return its two words."""
    voice = champion.experiment.voice
    if voice is None or not voice.words:
        raise InputError(f"this champion is for {champion.experiment.task}; make one with `evolve voice`")
    return voice.words


def label_of(mean_v: float) -> int:
    return int(mean_v > SUPPLY_V / 2)


def mean_outputs_v(champion: Champion, backend: Backend, utterances: Sequence[Floats]) -> list[float]:
    if not utterances:
        return []
    # A key's second number picks the take, and the last two keep them all on the first die.
    trials = [Trial((0, index, 0, 0)) for index in range(len(utterances))]
    (means_v,) = backend.run(champion.experiment, partial(_hear_alone, utterances), champion.genome[None], trials)
    return list(means_v[0].tolist())


def _hear_alone(
    utterances: Sequence[Floats],
    experiment: Experiment,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Columns:
    scripts = [[(GAP_FRAMES, utterances[trial.key[1]], 0)] for trial in trials]
    room = GAP_FRAMES + max(len(script[0][1]) for script in scripts)
    return [hear(experiment, controllers, len(genomes), scripts, room).means_v()[0]]

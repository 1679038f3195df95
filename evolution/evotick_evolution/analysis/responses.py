"""Show circuits sequences of inputs, with no robot, and read their outputs."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from evotick_evolution.analysis.traces import sample_traces
from evotick_evolution.evaluation.backends import Backend, Columns
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import command_to_volts
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

_RAMP_STEPS = 40
_LIVED_SEQUENCES = 7


def ramps(inputs: int, steps: int = _RAMP_STEPS) -> Floats:
    """Shape (inputs, steps, inputs): each in turn rises from nothing to full while the others rest."""
    return np.asarray(np.linspace(0, 1, steps)[None, :, None] * np.eye(inputs)[:, None])


def stimuli_for(champion: Champion, backend: Backend) -> Floats:
    """Shape (sequences, steps, inputs): quick ramps, then samples of what the champion meets in its task."""
    names = champion.experiment.controller.inputs
    quick = ramps(len(names), 8).reshape(-1, len(names))
    lived = np.vstack([np.column_stack([t.columns[name] for name in names]) for t in sample_traces(champion, backend)])
    picks = np.linspace(0, len(lived) - 1, _LIVED_SEQUENCES * len(quick)).astype(np.int64)
    return np.concatenate([quick[None], lived[picks].reshape(_LIVED_SEQUENCES, *quick.shape)])


def responses_v(experiment: Experiment, backend: Backend, stimuli: Floats, genomes: Genomes) -> Floats:
    """Shape (genomes, sequences, steps, outputs). Each sequence starts on a freshly programmed chip."""
    trials = [Trial((0, index, 0, 0)) for index in range(len(stimuli))]
    return backend.run(experiment, partial(_respond, stimuli), genomes, trials)[0]


def _respond(
    stimuli: Floats,
    experiment: Experiment,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Columns:
    by_step = np.tile(stimuli[[trial.key[1] for trial in trials]].transpose(1, 2, 0), len(genomes)).copy()
    active, step_s = np.ones(by_step.shape[2], np.bool_), float(experiment.trial.step_s)
    volts = [command_to_volts(controllers.act(inputs, step_s, active)) for inputs in by_step]
    return [np.transpose(volts, (2, 0, 1))]

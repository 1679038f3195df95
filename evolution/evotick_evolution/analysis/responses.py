"""Show circuits sequences of inputs, with no robot, and read their outputs."""

from functools import partial

import numpy as np

from evotick_evolution.analysis.traces import sample_run
from evotick_evolution.envs.open_loop import Probe, case_trials, input_env
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.champion import Champion
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import command_to_volts

_RAMP_STEPS = 40
_LIVED_SEQUENCES = 7


def ramps(inputs: int, steps: int = _RAMP_STEPS) -> Floats:
    """Shape (inputs, steps, inputs): each in turn rises from nothing to full while the others rest."""
    return np.asarray(np.linspace(0, 1, steps)[None, :, None] * np.eye(inputs)[:, None])


def stimuli_for(champion: Champion, backend: Backend) -> Floats:
    """Shape (sequences, steps, inputs): quick ramps, then samples of what the champion meets in its task."""
    names = champion.experiment.controller.inputs
    quick = ramps(len(names), 8).reshape(-1, len(names))
    run = sample_run(champion, backend)
    lived = np.column_stack([run.lived(run[name]) for name in names])
    picks = np.linspace(0, len(lived) - 1, _LIVED_SEQUENCES * len(quick)).astype(np.int64)
    return np.concatenate([quick[None], lived[picks].reshape(_LIVED_SEQUENCES, *quick.shape)])


def responses_v(evaluate: Evaluator, stimuli: Floats, genomes: Genomes) -> Floats:
    """Shape (genomes, sequences, steps, outputs). Each sequence starts on a freshly programmed chip."""
    probe = Probe(partial(input_env, stimuli), case_trials(len(stimuli)), lambda run: run.commands.transpose(2, 0, 1))
    return np.asarray(command_to_volts(evaluate.probe(probe, genomes)))

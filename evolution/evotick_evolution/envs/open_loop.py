"""Set robots down at given poses, and see how their wheels would start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from evotick_evolution.evaluation.backends import Columns
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

if TYPE_CHECKING:
    from evotick_evolution.analysis.traces import Trace

LANES, GLANCES = 8, 60
"""As many steps in all as one of homing's evaluations has."""
_GLANCE_S = 2.0
"""Long enough for a network to forget the place before."""
_EARLY_S = 12.0
_FORWARD_WEIGHT = 0.6


def glance(
    poses: Floats, experiment: Experiment, controllers: BatchController, genomes: Genomes, trials: Sequence[Trial]
) -> Columns:
    """`poses` has shape (3, lanes, glances), and the last number of a trial's key is its lane.

    Return the commands and then the inputs, at each glance.
    """
    from evotick_evolution.envs.robots import stage_of
    from evotick_runtime.controllers.input_map import InputMap
    from evotick_sims.simulation import Simulation

    stage = stage_of(experiment)
    stage = replace(stage, arena=structs.replace(stage.arena, cylinder_shift_cm=0))
    simulation = Simulation(stage, trials, len(genomes), experiment.genotype.eyes(genomes))
    input_map, answers = InputMap(experiment.controller.inputs, simulation.channels, len(simulation.active)), []
    for pose in poses[:, [trial.key[-1] for trial in trials] * len(genomes)].transpose(2, 0, 1):
        simulation.place(pose)
        inputs = input_map(simulation.sense())
        answers.append(np.vstack([controllers.act(inputs, _GLANCE_S, simulation.active), inputs]))
    return [np.transpose(answers, (2, 0, 1))]


def lived_poses(traces: Sequence["Trace"], stream: np.random.Generator) -> Floats:
    """Mostly from early in the trials, or a robot that has arrived would fill them all."""
    t_s, x_cm, y_cm, heading_deg = (
        np.concatenate([trace.columns[name] for trace in traces]) for name in ("t_s", "x_cm", "y_cm", "heading_deg")
    )
    weights = np.exp(-t_s / _EARLY_S)
    chosen = stream.choice(len(t_s), (LANES, GLANCES), p=weights / weights.sum())
    return np.stack([x_cm, y_cm, np.radians(heading_deg)])[:, chosen]


def steering_of(answers: Floats) -> Floats:
    """A row for each genome, whose length is a root mean square of its commands. Turning counts more than speed."""
    left, right = (answers[..., wheel].reshape(len(answers), -1) for wheel in range(2))
    return np.asarray(np.hstack([_FORWARD_WEIGHT * (left + right), right - left]) / 2 / left.shape[1] ** 0.5)

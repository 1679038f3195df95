"""One genome's trials, step by step."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evotick_evolution.benches import Bench, Columns
from evotick_evolution.evolution import Purpose, fresh_trials
from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import COMMANDS, SENSES, Genome
from evotick_evolution.rollout import roll_out
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

TRACE_COLUMNS = ("t_s", "x_cm", "y_cm", "heading_deg", *SENSES, *COMMANDS)
_SAMPLE_TRIALS = 6


class Trace(NamedTuple):
    rows: Floats
    """A row of `TRACE_COLUMNS` for each step of the trial."""
    crashed: bool

    @property
    def points_cm(self) -> Floats:
        return self.rows[:, 1:3]


def traces_of(experiment: Experiment, bench: Bench, genome: Genome, trials: Sequence[Trial]) -> list[Trace]:
    tables, steps, crashed = (
        each[0] for each in bench.run(partial(_tabulate, experiment), genome[None], trials)
    )
    return [Trace(rows[:count], bool(hit)) for rows, count, hit in zip(tables, steps, crashed, strict=True)]


def sample_traces(experiment: Experiment, bench: Bench, genome: Genome) -> list[Trace]:
    """A few trials to draw: the first that `evaluate` runs by default."""
    return traces_of(experiment, bench, genome, fresh_trials(0, Purpose.EVALUATION, 0, _SAMPLE_TRIALS))


def _tabulate(
    experiment: Experiment, controllers: BatchController, genomes: int, trials: Sequence[Trial]
) -> Columns:
    run = roll_out(experiment, controllers, genomes, trials)
    t_s = np.broadcast_to(np.arange(len(run.x_cm))[:, None] * run.step_s, run.x_cm.shape)
    pose = np.stack([t_s, run.x_cm, run.y_cm, np.degrees(run.heading_rad) % 360], axis=1)
    table = np.concatenate([pose, run.ir, run.commands], axis=1)
    return table.transpose(2, 0, 1), run.running.sum(axis=0), run.crashed

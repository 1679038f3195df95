"""One genome's trials, step by step."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evotick_evolution.benches import Bench, Columns
from evotick_evolution.champion import Champion
from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.progress import Purpose, fresh_trials
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

_SAMPLE_TRIALS = 6


class Trace(NamedTuple):
    columns: dict[str, Floats]
    """`t_s` and the rest, with a value for each step of the trial."""
    crashed: bool

    @property
    def points_cm(self) -> Floats:
        return np.column_stack([self.columns["x_cm"], self.columns["y_cm"]])


def traces_of(champion: Champion, bench: Bench, trials: Sequence[Trial]) -> list[Trace]:
    experiment = champion.experiment
    work = partial(_tabulate, task_named(experiment.task))
    tables, steps, crashed = (each[0] for each in bench.run(experiment, work, champion.genome[None], trials))
    names = tables.dtype.names or ()
    return [
        Trace(
            {"t_s": np.arange(count) * experiment.trial.step_s}
            | {name: table[name][:count] for name in names},
            bool(hit),
        )
        for table, count, hit in zip(tables, steps, crashed, strict=True)
    ]


def sample_traces(champion: Champion, bench: Bench) -> list[Trace]:
    """A few trials to draw: the first that `evaluate` runs by default."""
    return traces_of(champion, bench, fresh_trials(0, Purpose.EVALUATION, 0, _SAMPLE_TRIALS))


def _tabulate(
    task: Task,
    experiment: Experiment,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Columns:
    run = task.play(experiment, controllers, genomes, trials)
    columns = run.table()
    table = np.empty(run.running.T.shape, [(name, np.float64) for name in columns])
    for name, values in columns.items():
        table[name] = values.T
    return table, run.running.sum(axis=0), run.crashed

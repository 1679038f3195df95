"""One genome's trials, step by step."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evotick_evolution.envs.trajectory import Performance
from evotick_evolution.evaluation.backends import Backend, Columns
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.kinds.hebbian import Plastic
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.searches.state import StreamId, fresh_trials
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.masking import beyond_deadband
from evotick_runtime.perception.retina import Image
from evotick_runtime.wheeled import WHEEL_NAMES
from evotick_sims.trials import Trial

_SAMPLE_TRIALS = fresh_trials(0, StreamId.EVALUATION, 0, 6)
"""A few to draw: the first that `evaluate` runs by default."""


class Trace(NamedTuple):
    columns: dict[str, Floats]
    """`t_s` and the rest, with a value for each step of the trial."""
    crashed: bool

    @property
    def points_cm(self) -> Floats:
        return np.column_stack([self.columns["x_cm"], self.columns["y_cm"]])


def traces_of(champion: Champion, backend: Backend, trials: Sequence[Trial]) -> list[Trace]:
    experiment = champion.experiment
    work = partial(_tabulate, task_named(experiment.task))
    tables, steps, crashed = (each[0] for each in backend.run(experiment, work, champion.genome[None], trials))
    names = tables.dtype.names or ()
    return [
        _trace({name: table[name] for name in names}, count, experiment.trial.step_s, hit)
        for table, count, hit in zip(tables, steps, crashed, strict=True)
    ]


def trace_of(run: Performance, step_s: float) -> Trace:
    """The first robot's."""
    columns = {name: values[:, 0] for name, values in run.table().items()}
    return _trace(columns, int(run.running[:, 0].sum()), step_s, run.crashed[0])


def _trace(columns: Mapping[str, Floats], steps: int, step_s: float, crashed: bool) -> Trace:
    taken = {name: values[:steps] for name, values in columns.items()}
    return Trace({"t_s": np.arange(steps) * step_s} | taken, bool(crashed))


def sample_traces(champion: Champion, backend: Backend) -> list[Trace]:
    return traces_of(champion, backend, _SAMPLE_TRIALS)


def first_view(champion: Champion) -> Image:
    """The panorama at the start of the first sample."""
    from evotick_evolution.envs.robots import lone_fleet
    from evotick_sims.sensors.panorama.sensor import Panoramas

    experiment = champion.experiment
    assert experiment.arena and experiment.camera
    simulation = lone_fleet(experiment, _SAMPLE_TRIALS[0])(experiment.trial.step_s)
    return Panoramas(experiment.arena, experiment.camera, simulation.scene, _SAMPLE_TRIALS[:1]).picture(
        simulation.state
    )


def weight_traces(champion: Champion, first_sample: Trace) -> dict[str, Floats]:
    """How the synapses into the motor neurons change in that life; nothing unless they are plastic."""
    kind, step_s = champion.experiment.controller, float(champion.experiment.trial.step_s)
    if not isinstance(kind, Plastic):
        return {}
    network, history = champion.batch(_SAMPLE_TRIALS[0]), []
    for inputs in np.column_stack([first_sample.columns[name] for name in kind.inputs]):
        network.act(inputs[:, None], step_s, np.ones(1, np.bool_))
        history.append(network.inspect())
    names = list(history[0])[-len(kind.outputs) * kind.neurons() :]
    return {name: np.array([weights[name] for weights in history]) for name in names}


def _tabulate(
    task: Task,
    experiment: Experiment,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Columns:
    run = task.play(experiment, controllers, genomes, trials)
    columns = run.table()
    for name in columns.keys() & WHEEL_NAMES:  # As they are sent to a robot.
        columns[name] = beyond_deadband(columns[name], experiment.known_body.deadband_share)
    table = np.empty(run.running.T.shape, [(name, np.float64) for name in columns])
    for name, values in columns.items():
        table[name] = values.T
    return table, run.running.sum(axis=0), run.crashed

"""A champion's trials, step by step, for figures."""

import numpy as np

from evotick_evolution.envs.open_loop import case_trials, input_env
from evotick_evolution.envs.robots import simulation_of, world_settings
from evotick_evolution.envs.rollout import rollout
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.envs.vary import drawn, settled
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.perception.retina import Image
from evotick_sims.sensors.panorama.sensor import Panoramas

_SAMPLE_TRIALS = fresh_trials(0, StreamId.EVALUATION, 0, 6)
"""A few to draw: the first that `evaluate` runs by default."""


def in_sample_arena(experiment: Experiment) -> Experiment:
    """The samples are drawn over one arena, so they all have the first one's."""
    return settled(experiment, _SAMPLE_TRIALS[0], lambda key: key.startswith("arena.") and ".start_" not in key)


def sample_run(champion: Champion, backend: Backend) -> Trajectory:
    experiment = in_sample_arena(champion.experiment)
    return Evaluator(experiment, task_named(experiment.task), backend).trajectory(champion.genome, _SAMPLE_TRIALS)


def paths_cm(run: Trajectory) -> list[Floats]:
    """For each robot, shape (steps taken, 2)."""
    points_cm = np.stack([run.x_cm.T, run.y_cm.T], axis=-1)
    return [path[running] for path, running in zip(points_cm, run.running.T, strict=True)]


def first_view(champion: Champion) -> Image:
    """The panorama at the start of the first sample."""
    experiment = drawn(champion.experiment, _SAMPLE_TRIALS[0])
    assert experiment.camera
    settings = world_settings(experiment, task_named(experiment.task).rules)
    return Panoramas(simulation_of(experiment, settings, _SAMPLE_TRIALS[:1]), experiment.camera).picture()


class _Inspected(BatchController):
    def __init__(self, controller: BatchController) -> None:
        self._controller, self.history = controller, list[dict[str, float]]()

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        commands = self._controller.act(senses, dt_s, active)
        self.history.append(dict(self._controller.inspect()))
        return commands


def weight_traces(champion: Champion, samples: Trajectory) -> dict[str, Floats]:
    """How the synapses into the motor neurons change in the first sample; nothing unless they are plastic."""
    experiment, kind = champion.experiment, champion.experiment.controller
    if not kind.learns():
        return {}
    network, inputs = _Inspected(champion.batch(_SAMPLE_TRIALS[0])), samples.inputs[samples.running[:, 0], :, 0][None]
    rollout(experiment, *input_env(inputs, experiment, [champion.genome], case_trials(1)), network)
    motors = list(dict.fromkeys(name.split("_")[1] for name in network.history[0]))[-len(kind.outputs) :]
    names = [name for name in network.history[0] if name.split("_")[1] in motors]
    return {name: np.array([weights[name] for weights in network.history]) for name in names}

"""A batch of robots that something outside drives step by step, and that start again one by one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.envs.robots import fleet_for, stage_of
from evotick_evolution.envs.rollout import Log
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.wheeled import IR_NAMES, VISION_NAMES
from evotick_sims import motion
from evotick_sims.robot import steps_in
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.trials import Trial


def plain_inputs(experiment: Experiment) -> list[str]:
    """The controller's inputs but for the evolved filters, in whose place the panorama itself is given."""
    return [text for text in experiment.controller.inputs if not any(name in text for name in VISION_NAMES)]


class Episodes:
    def __init__(self, experiment: Experiment, seeds: Sequence[int]) -> None:
        self._experiment, self._seeds, self._stage = experiment, list(seeds), stage_of(experiment)
        count, trials = len(seeds), [Trial((seed, 0)) for seed in seeds]
        self._simulation = fleet_for(experiment, self._stage, trials, 1, None)
        self._input_map = InputMap(plain_inputs(experiment), self._simulation.channels, count)
        self._input_rows = [experiment.controller.inputs.index(text) for text in plain_inputs(experiment)]
        # Its first step stays at the start, which a reward may refer to. Its second is the latest.
        self._log, self._restarts = Log(experiment, count, 2), np.zeros(count, np.int64)
        self._log.states[:] = self._simulation.state[: motion.RECORDED_ROWS]
        camera = experiment.camera
        self._panoramas = camera and Panoramas(self._stage.arena, camera, self._simulation.scene, trials)
        slots = steps_in(camera.delay_s, self._stage.step_s) + 1 if camera else 1
        self._past = np.repeat(self._simulation.state[None], slots, axis=0)

    def senses(self) -> Floats:
        return self._input_map(self._simulation.sense()).T

    def views(self) -> NDArray[np.uint8]:
        assert self._panoramas
        return np.array([self._panoramas.picture(self._past[0], robot) for robot in range(self._past.shape[2])])

    def step(self, commands: Floats) -> tuple[Floats, Flags, Flags]:
        """Return each robot's reward, whether its trial has ended, and whether its time is up."""
        simulation, log = self._simulation, self._log
        log.inputs[1, self._input_rows], log.commands[1] = self._input_map(simulation.sense()), commands.T
        if log.ir is not None:
            log.ir[1] = simulation.sense()[: len(IR_NAMES)]
        log.states[1] = simulation.state[: motion.RECORDED_ROWS]
        simulation.move(np.ascontiguousarray(commands.T))
        log.states[2] = simulation.state[: motion.RECORDED_ROWS]
        self._past[:-1], self._past[-1] = self._past[1:], simulation.state
        task = task_named(self._experiment.task)
        assert task.rewards
        rewards = task.rewards(log.trajectory(np.full(len(commands), 2), self._stage.step_s))[1]
        return (
            rewards,
            ~simulation.active,
            simulation.active & (simulation.state[motion.STEPS] >= self._experiment.trial.steps),
        )

    def restart(self, chosen: Flags, seeds: Sequence[int | None] = ()) -> None:
        """A robot that is given a seed starts where a new batch would put it."""
        self._restarts += chosen
        for robot, seed in enumerate(seeds):
            if chosen[robot] and seed is not None:
                self._seeds[robot], self._restarts[robot] = seed, 0
        robots = np.flatnonzero(chosen)
        self._simulation.restart(robots, [Trial((self._seeds[n], int(self._restarts[n]))) for n in robots.tolist()])
        self._log.states[0][:, chosen] = self._simulation.state[: motion.RECORDED_ROWS, chosen]
        self._past[..., chosen] = self._simulation.state[:, chosen]

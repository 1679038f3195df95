"""A batch of robots that something outside drives step by step, and that start again one by one."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from evotick_evolution.envs.robots import fleet_for, stage_of
from evotick_evolution.envs.rollout import Recorder
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.kinds.base import Kind
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.wheeled import VISION_NAMES
from evotick_sims import motion
from evotick_sims.robot import steps_in
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.trials import Trial


def plain_inputs(scenario: Scenario) -> list[str]:
    """The controller's inputs but for the evolved filters, in whose place the panorama itself is given."""
    return [text for text in scenario.controller.inputs if not any(name in text for name in VISION_NAMES)]


class Episodes:
    def __init__(self, scenario: Scenario, rewards: FitnessFunction, seeds: Sequence[int]) -> None:
        self._rewards = rewards
        self._scenario, self._seeds, self._stage = scenario, list(seeds), stage_of(scenario)
        count, trials = len(seeds), [Trial((seed, 0)) for seed in seeds]
        self._simulation = fleet_for(scenario, self._stage, trials, 1, None)
        plain = structs.replace(scenario, controller=Kind(tuple(plain_inputs(scenario))))
        # Its first step stays at the start, which a reward may refer to. Its second is the latest.
        self._recorder, self._restarts = Recorder(plain, self._simulation, 2), np.zeros(count, np.int64)
        camera = scenario.camera
        self._panoramas = camera and Panoramas(self._stage.arena, camera, self._simulation.scene, trials)
        slots = steps_in(camera.delay_s, self._stage.step_s) + 1 if camera else 1
        self._past = np.repeat(self._simulation.state[None], slots, axis=0)

    def senses(self) -> Floats:
        return self._recorder.input_map(self._simulation.sense()).T

    def views(self) -> NDArray[np.uint8]:
        assert self._panoramas
        return np.array([self._panoramas.picture(self._past[0], robot) for robot in range(self._past.shape[2])])

    def step(self, commands: Floats) -> tuple[Floats, Flags, Flags]:
        """Return each robot's reward, whether its trial has ended, and whether its time is up."""
        simulation, recorder = self._simulation, self._recorder
        recorder.sensed(1, simulation.sense())
        recorder.variables[1] = simulation.inspect()
        simulation.drive(np.ascontiguousarray(commands.T))
        recorder.driven(1, commands.T)
        self._past[:-1], self._past[-1] = self._past[1:], simulation.state
        rewards = self._rewards(recorder.trajectory(np.full(len(commands), 2)))[1]
        return (
            rewards,
            ~simulation.active,
            simulation.active & (simulation.state[motion.STEPS] >= self._scenario.trial.steps),
        )

    def restart(self, chosen: Flags, seeds: Sequence[int | None] = ()) -> None:
        """A robot that is given a seed starts where a new batch would put it."""
        self._restarts += chosen
        for robot, seed in enumerate(seeds):
            if chosen[robot] and seed is not None:
                self._seeds[robot], self._restarts[robot] = seed, 0
        robots = np.flatnonzero(chosen)
        self._simulation.restart(robots, [Trial((self._seeds[n], int(self._restarts[n]))) for n in robots.tolist()])
        self._recorder.variables[0][:, chosen] = self._simulation.state[: motion.RECORDED_ROWS, chosen]
        self._past[..., chosen] = self._simulation.state[:, chosen]

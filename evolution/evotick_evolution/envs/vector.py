"""A batch of robots that something outside drives step by step, and that start again one by one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.envs.robots import panoramas_of, simulation_of, world_settings
from evotick_evolution.envs.rollout import Recorder
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.envs.vary import for_batch
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.wheeled import MOVE_NAMES, POSE_NAMES
from evotick_sims.rules import Rule
from evotick_sims.trials import Trial


class VectorSimulation:
    def __init__(self, scenario: Scenario, rules: Sequence[Rule], seeds: Sequence[int]) -> None:
        self._seeds, self._restarts = list(seeds), np.zeros(len(seeds), np.int64)
        trials = [Trial((seed, 0)) for seed in seeds]
        scenario = for_batch(scenario, trials[0])
        self.simulation = simulation_of(scenario, world_settings(scenario, rules), trials)
        # Its first step stays at the start, which a reward may refer to. Its second is the latest.
        self._recorder = Recorder(scenario, self.simulation, 2)
        self._panoramas = scenario.camera and panoramas_of(scenario, self.simulation)

    def senses(self) -> Floats:
        return self._recorder.input_map(self.simulation.sense()).T

    def views(self) -> NDArray[np.uint8]:
        assert self._panoramas
        return np.array([self._panoramas.picture(robot) for robot in range(len(self._seeds))])

    def step(self, commands: Floats) -> Trajectory:
        """`commands` has a row for each robot. Return the start and this step."""
        self._recorder.sensed(1, self.simulation.sense())
        self._recorder.variables[1] = self.simulation.inspect()
        self._recorder.variables[1, len(POSE_NAMES) : len(POSE_NAMES + MOVE_NAMES)] = 0.0  # The start is no move.
        self.simulation.drive(np.ascontiguousarray(commands.T))
        self._recorder.driven(1, commands.T)
        return self._recorder.trajectory(np.full(len(commands), 2))

    def restart(self, chosen: Flags, seeds: Sequence[int | None] = ()) -> None:
        """A robot that is given a seed starts where a new batch would put it."""
        self._restarts += chosen
        for robot, seed in enumerate(seeds):
            if chosen[robot] and seed is not None:
                self._seeds[robot], self._restarts[robot] = seed, 0
        trials = [Trial((self._seeds[robot], int(self._restarts[robot]))) for robot in np.flatnonzero(chosen)]
        self.simulation.restart(chosen, trials)
        self._recorder.variables[0][:, chosen] = self.simulation.inspect()[:, chosen]

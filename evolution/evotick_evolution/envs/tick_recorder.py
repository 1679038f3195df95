"""Turn a tick loop's ticks into a trajectory, which any task can score."""

from collections.abc import Callable

import numpy as np

from evotick_evolution.envs.rollout import Recorder
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.controllers.masking import masked
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_sims.body import SimulatedRobot
from evotick_sims.robot import steps_in


class TickRecorder:
    """An observer with room for one trial. It asks for a stop when that trial is over."""

    def __init__(self, scenario: Scenario, robot: SimulatedRobot) -> None:
        self._scenario, self._robot, self._sources = scenario, robot, scenario.known_sources

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        self._request_stop = request_stop
        self.begin()

    def begin(self) -> None:
        scenario, simulation = self._scenario, self._robot.simulation
        recorded = (name for name in simulation.senses if name not in simulation.image_senses)
        self._senses = list(dict.fromkeys([*recorded, *required_channels(scenario.controller.inputs)]))
        self.room, self.steps, self._is_over = steps_in(scenario.trial.duration_s, simulation.step_s), 0, False
        self._recorder = Recorder(scenario, simulation, self.room, self._senses)
        self._recorder.sensed(0, np.zeros((len(self._senses), 1)))  # Loads the kernel before the first tick.

    def add(self, tick: Tick) -> None:
        readings = masked(tick.observation.readings, self._sources, tick.observation.now_s)
        seen = [readings[name].value if name in readings else 0.0 for name in self._senses]
        self._recorder.sensed(self.steps, np.array(seen, np.float64)[:, None])
        self._recorder.driven(self.steps, np.array([[tick.command[name]] for name in self._robot.simulation.commands]))
        self.steps += 1

    def observe(self, tick: Tick) -> None:
        if self._is_over:
            return
        self.add(tick)
        crashed = self._scenario.trial.contact_ends and self._robot.inspect()["touching"]
        self._is_over = bool(crashed or self.steps == self.room or not self._robot.simulation.active[0])
        if self._is_over:
            self._request_stop()

    async def close(self, ending: str) -> None:
        """It holds nothing."""

    def trajectory(self, whole_trial: bool = True) -> Trajectory:
        return self._recorder.trajectory(np.array([self.steps]), None if whole_trial else self.steps)

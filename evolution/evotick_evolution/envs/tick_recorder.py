"""Turn a tick loop's ticks into a trajectory, which any task can score."""

from collections.abc import Callable

import numpy as np

from evotick_evolution.envs.rollout import Log
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.controllers.masking import masked
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES
from evotick_sims import motion
from evotick_sims.body import SimulatedRobot
from evotick_sims.robot import steps_in


class Logbook:
    """An observer with room for one trial. It asks for a stop when that trial is over."""

    def __init__(self, experiment: Experiment, robot: SimulatedRobot, step_s: float) -> None:
        self._experiment, self._robot, self._step_s = experiment, robot, step_s
        self._channels = required_channels(experiment.controller.inputs)
        self._input_map = InputMap(experiment.controller.inputs, self._channels, 1)
        self._input_map(np.zeros((len(self._channels), 1)))  # Loads the kernel before the first tick.
        self.room, self.steps = steps_in(experiment.trial.duration_s, step_s), 0
        self._log = Log(experiment, 1, self.room)
        self._sources = experiment.known_sources
        self._is_over = False

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        self._request_stop = request_stop
        self.begin()

    def begin(self) -> None:
        self._log.states[0] = self._robot.simulation.state[: motion.RECORDED_ROWS]

    def add(self, tick: Tick) -> None:
        log, step = self._log, self.steps
        readings = masked(tick.observation.readings, self._sources, tick.observation.now_s)
        seen = {name: reading.value for name, reading in readings.items()}
        log.inputs[step] = self._input_map(np.array([[seen.get(name, 0.0)] for name in self._channels]))
        if log.ir is not None:
            log.ir[step, :, 0] = [seen.get(name, 0.0) for name in IR_NAMES]
        log.commands[step, :, 0] = [tick.command[name] for name in WHEEL_NAMES]
        log.states[step + 1] = self._robot.simulation.state[: motion.RECORDED_ROWS]
        self.steps += 1

    def observe(self, tick: Tick) -> None:
        if self._is_over:
            return
        self.add(tick)
        crashed = self._experiment.trial.contact_ends and self._log.states[self.steps, motion.TOUCHING, 0]
        self._is_over = bool(crashed or self.steps == self.room or not self._robot.simulation.active[0])
        if self._is_over:
            self._request_stop()

    async def close(self, ending: str) -> None:
        """It holds nothing."""

    def trajectory(self, whole_trial: bool = True) -> Trajectory:
        self._log.states[self.steps + 1 :] = self._log.states[self.steps]
        log = self._log if whole_trial else self._log.first(self.steps)
        return log.trajectory(np.array([self.steps]), self._step_s)

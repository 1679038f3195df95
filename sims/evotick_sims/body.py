"""One simulated robot behind the tick API."""

import math
from collections.abc import Mapping

import numpy as np

from evotick_runtime.seam import Body, Clock, Command, Reading
from evotick_runtime.wheeled import IR_CHANNELS, WHEEL_CHANNELS
from evotick_sims import motion
from evotick_sims.arena import Arena
from evotick_sims.fleet import Fleet
from evotick_sims.robot import Robot
from evotick_sims.trials import Trial


class SimulatedRobot(Body):
    """A fleet of one. Contact blocks it, as it would a real robot, and ends nothing."""

    senses = IR_CHANNELS
    commands = WHEEL_CHANNELS

    def __init__(self, arena: Arena, robot: Robot, trial: Trial) -> None:
        self._setting = (arena, robot, [trial])

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock
        # The first step loads the kernels, which must not happen on a tick.
        self._new_fleet(period_s).move(np.zeros((len(self.commands), 1)))
        self._fleet = self._new_fleet(period_s)

    def _new_fleet(self, step_s: float) -> Fleet:
        return Fleet(*self._setting, copies=1, step_s=step_s, contact_ends=False)

    async def sense(self) -> Mapping[str, Reading]:
        # Like a real link's, the delay is hidden: the host can only stamp a reading as it arrives.
        now_s = self._clock.now_s()
        values = self._fleet.sense()[:, 0].tolist()
        return {
            channel.name: Reading(value, now_s) for channel, value in zip(self.senses, values, strict=True)
        }

    async def drive(self, command: Command) -> None:
        self._fleet.move(np.array([[command[channel.name]] for channel in self.commands], np.float64))

    async def stop(self) -> None:
        """It moves only when driven."""

    def inspect(self) -> Mapping[str, float]:
        state = self._fleet.state[:, 0].tolist()
        return {
            "x_cm": state[motion.X_CM],
            "y_cm": state[motion.Y_CM],
            "heading_deg": math.degrees(state[motion.HEADING_RAD]) % 360,
            "touching": state[motion.TOUCHING],
        }

"""One simulated robot behind the tick API."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from evotick_runtime.interfaces import Body, Channel, Clock, Command, Reading
from evotick_sims.simulation import Simulation


class SimulatedRobot(Body):
    """Contact blocks it, as it would a real robot, and ends nothing.

    `make_simulation` is given the step in seconds, and returns a batch of one. `on_step` is called at the start and
    after each step.
    """

    def __init__(
        self, make_simulation: Callable[[float], Simulation], on_step: Callable[[], None] = lambda: None
    ) -> None:
        self._make_simulation, self._on_step = make_simulation, on_step
        self.simulation = make_simulation(1.0)
        self.senses = [
            Channel(name, "", *sensor.limits) for sensor in self.simulation.sensors for name in sensor.channels
        ]
        names = [name.replace("heading_rad", "heading_deg") for name in self.simulation.variables]
        self._shown = [(row, name) for row, name in enumerate(names) if name not in ("left_wheel", "right_wheel")]
        self._headings = [name for name, own in zip(names, self.simulation.variables, strict=True) if name != own]
        self.commands = [Channel(name, "", -1.0, 1.0) for name in self.simulation.commands]
        self.simulation.drive(np.zeros((len(self.commands), 1)))  # Loads the kernels, which must not happen on a tick.

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock, self.simulation = clock, self._make_simulation(period_s)
        self._on_step()

    async def sense(self) -> Mapping[str, Reading]:
        # Like a real link's, the delay is hidden: the host can only stamp a reading as it arrives.
        now_s, values = self._clock.now_s(), self.simulation.sense()[:, 0].tolist()
        return {name: Reading(value, now_s) for name, value in zip(self.simulation.senses, values, strict=True)}

    async def drive(self, command: Command) -> None:
        self.simulation.drive(np.array([[command.get(name, 0.0)] for name in self.simulation.commands], np.float64))
        self._on_step()

    async def stop(self) -> None:
        """It moves only when driven."""

    def inspect(self) -> Mapping[str, float]:
        """The pose, contact and the rules' variables, with headings in degrees."""
        column = self.simulation.inspect()[:, 0].tolist()
        values = {"lit": 0.0} | {name: column[row] for row, name in self._shown}
        for name in self._headings:
            values[name] = math.degrees(values[name]) % 360
        return values

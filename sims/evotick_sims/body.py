"""One simulated robot behind the tick API."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.interfaces import Body, Clock, Command, Reading
from evotick_runtime.perception.retina import Image
from evotick_runtime.wheeled import WHEEL_CHANNELS, WHEEL_NAMES, levels
from evotick_sims import motion
from evotick_sims.duel import Duel
from evotick_sims.robot import steps_in
from evotick_sims.simulation import Simulation

_REMEMBERED_S = 61.0
FleetMaker = Callable[[float], Simulation]
"""Makes a fleet of one, given the step in seconds."""


class SimulatedRobot(Body):
    """Contact blocks it, as it would a real robot, and ends nothing.

    `on_step` is given the fleet at the start and after each step.
    """

    commands = WHEEL_CHANNELS

    def __init__(
        self, make_simulation: FleetMaker, on_step: Callable[[Simulation], None] = lambda _simulation: None
    ) -> None:
        self._make_simulation, self._on_step = make_simulation, on_step
        # A first step loads the kernels, which must not happen on a tick.
        self.simulation = make_simulation(1.0)
        self.simulation.drive(np.zeros((len(self.commands), 1)))
        self.senses = levels(self.simulation.senses)

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock, self._step_s = clock, period_s
        self.simulation = self._make_simulation(period_s)
        self._past: deque[Floats] = deque(maxlen=math.ceil(_REMEMBERED_S / period_s) + 1)
        self._stepped()

    def rebuild(self, make_simulation: FleetMaker) -> None:
        """Carry on from the same place in a changed world."""
        old, self.simulation = self.simulation, make_simulation(self._step_s)
        self.simulation.state[:] = old.state
        if isinstance(old, Duel) and isinstance(self.simulation, Duel):
            self.simulation.rivals.state[:] = old.rivals.state
            self.simulation.see_rivals(old.rivals.state)
        self.simulation.restart_sensors()

    async def sense(self) -> Mapping[str, Reading]:
        # Like a real link's, the delay is hidden: the host can only stamp a reading as it arrives.
        now_s, values = self._clock.now_s(), self.simulation.sense()[:, 0].tolist()
        return {name: Reading(value, now_s) for name, value in zip(self.simulation.senses, values, strict=True)}

    async def drive(self, command: Command) -> None:
        self.simulation.drive(np.array([[command[name]] for name in WHEEL_NAMES], np.float64))
        self._stepped()

    async def stop(self) -> None:
        """It moves only when driven."""

    def view(self, picture: Callable[[Floats], Image], delay_s: float) -> Image:
        """What a camera showed this long ago, or at the start."""
        return picture(self._past[max(len(self._past) - 1 - steps_in(delay_s, self._step_s), 0)])

    def inspect(self) -> Mapping[str, float]:
        state = self.simulation.state[:, 0].tolist()
        values = _pose(state) | {"touching": state[motion.TOUCHING], "lit": state[motion.LIT]}
        if isinstance(self.simulation, Duel):
            values |= {
                f"rival_{name}": value for name, value in _pose(self.simulation.rivals.state[:, 0].tolist()).items()
            }
        return values

    def _stepped(self) -> None:
        self._past.append(self.simulation.state.copy())
        self._on_step(self.simulation)


def _pose(state: Sequence[float]) -> dict[str, float]:
    heading_deg = math.degrees(state[motion.HEADING_RAD]) % 360
    return {"x_cm": state[motion.X_CM], "y_cm": state[motion.Y_CM], "heading_deg": heading_deg}

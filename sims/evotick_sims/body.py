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
from evotick_sims.simulation import Fleet

_REMEMBERED_S = 61.0
FleetMaker = Callable[[float], Fleet]
"""Makes a fleet of one, given the step in seconds."""


class SimulatedRobot(Body):
    """Contact blocks it, as it would a real robot, and ends nothing.

    `on_step` is given the fleet at the start and after each step.
    """

    commands = WHEEL_CHANNELS

    def __init__(self, make_fleet: FleetMaker, on_step: Callable[[Fleet], None] = lambda _fleet: None) -> None:
        self._make_fleet, self._on_step = make_fleet, on_step
        # A first step loads the kernels, which must not happen on a tick.
        self.fleet = make_fleet(1.0)
        self.fleet.move(np.zeros((len(self.commands), 1)))
        self.senses = levels(self.fleet.channels)

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock, self._step_s = clock, period_s
        self.fleet = self._make_fleet(period_s)
        self._past: deque[Floats] = deque(maxlen=math.ceil(_REMEMBERED_S / period_s) + 1)
        self._stepped()

    def rebuild(self, make_fleet: FleetMaker) -> None:
        """Carry on from the same place in a changed world."""
        old, self.fleet = self.fleet, make_fleet(self._step_s)
        self.fleet.state[:] = old.state
        if isinstance(old, Duel) and isinstance(self.fleet, Duel):
            self.fleet.rivals.state[:] = old.rivals.state
            self.fleet.see_rivals(old.rivals.state)
        self.fleet.restart_sensors()

    async def sense(self) -> Mapping[str, Reading]:
        # Like a real link's, the delay is hidden: the host can only stamp a reading as it arrives.
        now_s, values = self._clock.now_s(), self.fleet.sense()[:, 0].tolist()
        return {name: Reading(value, now_s) for name, value in zip(self.fleet.channels, values, strict=True)}

    async def drive(self, command: Command) -> None:
        self.fleet.move(np.array([[command[name]] for name in WHEEL_NAMES], np.float64))
        self._stepped()

    async def stop(self) -> None:
        """It moves only when driven."""

    def view(self, picture: Callable[[Floats], Image], delay_s: float) -> Image:
        """What a camera showed this long ago, or at the start."""
        return picture(self._past[max(len(self._past) - 1 - steps_in(delay_s, self._step_s), 0)])

    def inspect(self) -> Mapping[str, float]:
        state = self.fleet.state[:, 0].tolist()
        values = _pose(state) | {"touching": state[motion.TOUCHING], "lit": state[motion.LIT]}
        if isinstance(self.fleet, Duel):
            values |= {f"rival_{name}": value for name, value in _pose(self.fleet.rivals.state[:, 0].tolist()).items()}
        return values

    def _stepped(self) -> None:
        self._past.append(self.fleet.state.copy())
        self._on_step(self.fleet)


def _pose(state: Sequence[float]) -> dict[str, float]:
    heading_deg = math.degrees(state[motion.HEADING_RAD]) % 360
    return {"x_cm": state[motion.X_CM], "y_cm": state[motion.Y_CM], "heading_deg": heading_deg}

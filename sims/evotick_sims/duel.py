"""Two fleets in which each robot meets its opposite number, until they touch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from evotick_runtime.arrays import Flags, Floats
from evotick_sims.motion import X_CM, Y_CM
from evotick_sims.simulation import Simulation, Stage
from evotick_sims.trials import Trial, Use

_CONTACT_CM = 1e-6

Driver = Callable[[Floats, Flags], Floats]
"""Takes a fleet's readings and which of its robots are active, and returns their commands."""


def rival_trials(trials: Sequence[Trial]) -> list[Trial]:
    return [Trial((*trial.key, Use.RIVAL)) for trial in trials]


class Duel(Simulation):
    """A fleet whose rivals drive themselves. Both choose before either moves."""

    def __init__(
        self,
        stage: Stage,
        trials: Sequence[Trial],
        copies: int,
        filter_genes: NDArray[Any] | None,
        rival_stage: Stage,
        driver_for: Callable[[Simulation], Driver],
    ) -> None:
        super().__init__(replace(stage, rival_radius_cm=rival_stage.robot.radius_cm), trials, copies, filter_genes)
        anywhere = structs.replace(rival_stage.arena, start_cm=None, start_heading_deg=None)
        rival_stage = replace(rival_stage, arena=anywhere, rival_radius_cm=stage.robot.radius_cm)
        self.rivals = Simulation(rival_stage, rival_trials(trials), copies, rivals=self.state)
        self._driver = driver_for(self.rivals)
        self._contact_cm = stage.robot.radius_cm + rival_stage.robot.radius_cm + _CONTACT_CM
        self.see_rivals(self.rivals.state)
        self.restart_sensors()

    def drive(self, commands: Floats) -> int:
        rival_commands = self._driver(self.rivals.sense(), self.rivals.active)
        self._advance(self, commands, self.rivals)
        self._advance(self.rivals, rival_commands, self)
        self.read_sensors()
        self.rivals.read_sensors()
        return int(np.count_nonzero(self.active))

    def _advance(self, mover: Simulation, commands: Floats, other: Simulation) -> None:
        mover.move(commands)
        other.see_rivals(mover.state)
        mover.active &= np.hypot(*(mover.state[X_CM : Y_CM + 1] - other.state[X_CM : Y_CM + 1])) > self._contact_cm
        other.active[:] = mover.active

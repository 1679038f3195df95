"""What a sound robot reads of one flat, white wall."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from evotick_runtime.arrays import Floats
from evotick_sims.arena import Arena
from evotick_sims.robot import Robot
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial


def wall_readings(robot: Robot, names: Sequence[str], headings_rad: Floats, gaps_cm: Floats) -> Floats:
    """Shape (headings, gaps, names). A heading of 0 faces the wall."""
    side_cm, perfect = 6 * (robot.radius_cm + robot.ir_range_cm), structs.replace(robot.sound(), ir_steps=0)
    all_gaps_cm, all_headings_rad = (each.ravel() for each in np.meshgrid(gaps_cm, headings_rad))
    settings = WorldSettings(Arena(side_cm, side_cm), perfect, 1.0, wanted=names)
    simulation, x_cm = Simulation(settings, [Trial((0,))], len(all_gaps_cm)), side_cm - robot.radius_cm - all_gaps_cm
    simulation.set_down(np.array([x_cm, np.full_like(x_cm, side_cm / 2), all_headings_rad]))
    readings = simulation.sense()[[simulation.senses.index(name) for name in names]]
    return np.asarray(readings.T.reshape(len(headings_rad), len(gaps_cm), len(names)))

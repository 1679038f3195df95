"""Tell from proximity readings how a robot stands to a flat wall."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.wheeled import IR_NAMES
from evotick_sims.flat_wall import wall_readings
from evotick_sims.robot import Robot

_GAPS, _BEARINGS = 120, 1440
_SEEN = 0.03
_MISFIT = 0.12
_LIDAR_REACHES = 2.0


class Bearings(NamedTuple):
    heading_rad: Floats
    """From facing the wall."""
    known: Flags
    dead_sensors: tuple[str, ...]


def bearings_to_wall(robot: Robot, names: list[str], readings: Floats) -> Bearings:
    """`readings` has a row for each tick and a column for each name."""
    headings_rad, expected = _table(robot, names)
    fits = []
    # A sensor that never rises is either dead or never faces the wall. Only the others can tell which.
    silent = [column for column, values in enumerate(readings.T) if is_silent(values)]
    for left_out in [[], *([column] for column in silent)]:
        columns = np.setdiff1d(range(len(names)), left_out)
        misfits, places = KDTree(expected[:, columns], compact_nodes=False, balanced_tree=False).query(
            readings[:, columns]
        )
        fits.append((float(np.mean(misfits)) * (1.5 if left_out else 1), left_out, misfits, places))
    _, left_out, misfits, places = min(fits, key=lambda fit: fit[0])
    known = (misfits < _MISFIT + 3 * robot.ir_noise) & (((readings > _SEEN) & (readings < 0.99)).sum(axis=1) >= 2)
    dead = tuple(names[column] for column in left_out) if known.mean() > 0.5 else ()
    return Bearings(headings_rad[places], known, dead)


def is_silent(readings: Floats) -> bool:
    return bool(np.percentile(readings, 99) < 2 * _SEEN)


def sensor_names(robot: Robot) -> list[str]:
    """A lidar's forward sectors tell a heading far better than the six channels that it pools."""
    if lidar := robot.stand_in:
        return [name for n, name in enumerate(lidar.channels) if math.cos(math.tau * n / lidar.sectors) > 0.1]
    return list(robot.ir_names or IR_NAMES)


def within_reach(robot: Robot, readings: Floats) -> Floats:
    """Give a lidar's sectors the short range of a proximity sensor, so that they show the wall and not the room."""
    if not robot.stand_in:
        return readings
    reach_cm = _LIDAR_REACHES * (robot.radius_cm + robot.ir_range_cm)
    return np.asarray(np.maximum(1 - (1 - readings) * robot.stand_in.range_cm / reach_cm, 0))


def _table(robot: Robot, names: list[str]) -> tuple[Floats, Floats]:
    """The simulator's readings at every gap and heading at which two sensors see the wall."""
    headings_rad = np.linspace(-np.pi, np.pi, _BEARINGS)
    readings = within_reach(robot, wall_readings(robot, names, headings_rad, np.linspace(0, robot.ir_range_cm, _GAPS)))
    telling = (readings > 0).sum(axis=2) >= 2
    return headings_rad[np.nonzero(telling)[0]], readings[telling]

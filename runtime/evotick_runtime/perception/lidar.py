"""Pool a lidar's beams into a few senses. Simulated scans and real ones both come through here."""

import math
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.wheeled import IR_NAMES, direction_of

BEAM_PREFIX = "beam_"
"""A simulated lidar can also give each beam's range in centimetres, for an emulator to send."""


class Pooling(NamedTuple):
    """Each sense is the nearest echo among some beams: 0 is nothing in range, and 1 is as near as can be."""

    sectors: int
    """`lidar_0` is centred on straight ahead, and the rest follow anticlockwise."""
    range_cm: float
    """A sector's reading falls in a straight line, to 0 at this range."""
    heading_deg: float = 0.0
    """Where the lidar's own zero points, anticlockwise from ahead."""
    curve: tuple[tuple[float, float], ...] = ()
    """Ranges and readings for the six common channels, if it stands in for proximity sensors."""

    @property
    def common_channels(self) -> tuple[str, ...]:
        """The channels that come before the sectors."""
        return IR_NAMES if self.curve else ()

    @property
    def channels(self) -> tuple[str, ...]:
        return (*self.common_channels, *(f"lidar_{number}" for number in range(self.sectors)))

    def runs(self, angles_rad: Floats) -> "Runs":
        """For beams at these angles from the lidar's zero."""
        # Rounded, so that a beam on a boundary falls on one side however its angle was computed.
        angles_deg = np.round(np.degrees(angles_rad) + self.heading_deg, 3) % 360
        rows = [np.array([direction_of(each) for each in angles_deg.tolist()])] if self.curve else []
        if self.sectors:
            sectors = np.floor(angles_deg * self.sectors / 360 + 0.5).astype(np.int64) % self.sectors
            rows.append(len(self.common_channels) + sectors)
        starts = np.flatnonzero(np.diff(rows, axis=1, prepend=-1).any(axis=0))
        places = np.arange(len(self.channels))[:, None, None]
        is_in = (np.array(rows)[:, starts] == places).any(axis=1)
        # Each channel's runs, filled up with the place past the last run.
        members = np.sort(np.where(is_in, np.arange(len(starts)), len(starts)), axis=1)
        return Runs(starts, members[:, : is_in.sum(axis=1).max()])

    def levels(self, runs: "Runs", nearest_cm: Floats) -> Floats:
        """From the nearest echo of each run and then a row of infinities, to a row for each channel."""
        ranges_cm, common = nearest_cm[runs.members].min(axis=1), len(self.common_channels)
        if common:
            ranges_cm[:common] = np.interp(ranges_cm[:common], *np.transpose(self.curve))
        ranges_cm[common:] = np.clip(1 - ranges_cm[common:] / self.range_cm, 0, 1)
        return np.asarray(ranges_cm)

    def of_scan(self, runs: "Runs", ranges_cm: Floats) -> Floats:
        """`ranges_cm` has one for each beam, which is infinite if it had no echo."""
        return self.levels(runs, np.append(np.minimum.reduceat(ranges_cm, runs.starts), math.inf))


class Runs(NamedTuple):
    """Neighbouring beams that feed the same channels make a run."""

    starts: Indices
    """The first beam of each."""
    members: Indices
    """A row of runs for each channel."""


def beam_angles_rad(beams: int) -> Floats:
    return np.arange(beams) * math.tau / beams

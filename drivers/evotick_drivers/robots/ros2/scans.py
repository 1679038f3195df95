"""Turn a laser scan into senses. No I/O here."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from evotick_runtime.errors import DeviceError
from evotick_runtime.perception.lidar import Pooling, Runs

MAX_BEAMS = 20_000


def levels_of(scan: Any, pooling: Pooling) -> dict[str, float]:
    """Zero, NaN and whatever is outside the scan's own limits mean no echo. Minus infinity means too near to tell."""
    count, is_sound = len(scan.ranges), math.isfinite(scan.angle_min) and 0 <= scan.range_min < scan.range_max
    if not (is_sound and 0 < count <= MAX_BEAMS and 0 < abs(scan.angle_increment) * (count - 1) < 1.1 * math.tau):
        raise DeviceError(
            f"a scan is garbled: it has {count} ranges, {scan.angle_increment:g} rad apart, "
            f"from {scan.range_min:g} to {scan.range_max:g} m"
        )
    ranges_m = np.array(scan.ranges, np.float64)
    is_echo = (ranges_m > 0) & (ranges_m >= scan.range_min) & (ranges_m <= scan.range_max)
    ranges_cm = np.where(is_echo, 100 * ranges_m, np.where(np.isneginf(ranges_m), 0.0, np.inf))
    levels = pooling.of_scan(_runs(pooling, scan.angle_min, scan.angle_increment, count), ranges_cm)
    return dict(zip(pooling.channels, levels.tolist(), strict=True))


@lru_cache(maxsize=16)
def _runs(pooling: Pooling, first_rad: float, step_rad: float, count: int) -> Runs:
    return pooling.runs(first_rad + step_rad * np.arange(count))

"""Infrared readings sampled on a real robot, as Miglino, Lund and Nolfi (1996) take them."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from evotick_runtime.arrays import Floats

_FULL = 65_535
Size = Annotated[int, Meta(ge=1, le=3600)]


class IrTable(Struct, frozen=True, forbid_unknown_fields=True):
    sensors: Size
    bearings: Size
    """Evenly spaced, clockwise from straight ahead."""
    gaps: Annotated[int, Meta(ge=2, le=1000)]
    first_gap_cm: Annotated[float, Meta(ge=0, le=1000)]
    gap_step_cm: Annotated[float, Meta(gt=0, le=100)]
    readings: bytes
    """Little-endian 16-bit shares, so that a champion can carry them."""

    def __post_init__(self) -> None:
        if len(self.readings) != 2 * self.sensors * self.bearings * self.gaps:
            raise ValueError("the IR table does not hold a reading for each gap, bearing and sensor")

    @property
    def range_cm(self) -> float:
        return self.first_gap_cm + (self.gaps - 1) * self.gap_step_cm

    def values(self) -> Floats:
        return np.asarray(np.frombuffer(self.readings, "<u2").reshape(self.gaps, self.bearings, -1) / _FULL)


def parse_ir_table(text: str) -> IrTable:
    """Read Evorobot's `.sample` layout, or raise ValueError."""
    rows = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    numbers = []
    for number, words in rows:
        try:
            if words[0] not in ("TURN", "END"):
                numbers.append((number, [float(word) for word in words]))
        except ValueError:
            raise ValueError(f"line {number} is not numbers with spaces between them") from None
    header = numbers[0][1] if numbers else []
    if len(header) != 5 or not all(1 <= size <= 1000 for size in header[:3]) or not 0 < header[4] <= 1000:
        raise ValueError("its first line must give the sensors, bearings, gaps, first gap and step in mm")
    sensors, bearings, gaps = map(int, header[:3])
    for number, values in numbers[1:]:
        if len(values) != sensors or not all(0 <= value <= 1 for value in values):
            raise ValueError(f"line {number} must hold {sensors} readings from 0 to 1")
    if len(numbers) - 1 != bearings * gaps:
        raise ValueError(f"it has {len(numbers) - 1} rows of readings, and its first line promises {bearings * gaps}")
    readings = np.rint(np.array([values for _, values in numbers[1:]]) * _FULL).astype("<u2")
    return IrTable(sensors, bearings, gaps, header[3] / 10, header[4] / 10, readings.tobytes())

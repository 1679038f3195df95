"""The chip's self-test, from the second supplement of Garvie et al. (2020)."""

from evotick_drivers.fpta.client import FptaClient

ROWS = range(16)
TOLERANCE_V = 0.1
"""Allows for resistive loss and read noise, and is a third of the step between rows."""

# Gate, source and drain on ground (101 each), and only the west-to-east switch (bit 15) closed.
_CELL = 0b000_101_101_101_000_1_00000000
CONFIG = _CELL.to_bytes(3) * 256


async def pass_through_errors_v(chip: FptaClient) -> list[float]:
    """Wire every row straight across, give each its own voltage, and return how far off each arrives."""
    volts_by_row = {row: 0.25 + 0.3 * row for row in ROWS}
    await chip.program(CONFIG)
    arrived = await chip.exchange(volts_by_row, [47 - row for row in ROWS])
    return [abs(arrived[row] - volts_by_row[row]) for row in ROWS]

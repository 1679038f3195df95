"""Set a circuit's transistor sizes, and offer them as parameters."""

from functools import cache

import numpy as np

from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats, Indices
from evotick_sims.chip.genome import (
    CELL_BITS,
    CELL_COUNT,
    LENGTH_BITS,
    LENGTH_CODES,
    WIDTH_BITS,
    Bits,
    decode,
    set_length,
    set_width,
)

_SIZES_UM = [(0, 8), *((width, length) for length in reversed(LENGTH_CODES) for width in range(1, 16))]
_SIZE_BITS = [*range(CELL_BITS)[LENGTH_BITS], *WIDTH_BITS]
_SWITCHES_RATIO = 14.0
"""About the ratio of width to length at which a transistor conducts as well as its two switches."""
_LEAST_TURN, _TURN_SHARE = 0.17, 0.4


def _strength(ratio: Floats) -> Floats:
    """Of transistors with these ratios of width to length. Currents are nearly in proportion to it."""
    return np.asarray(np.round(ratio / (1 + ratio / _SWITCHES_RATIO), 9))


_RATIOS = np.array([width / length for width, length in _SIZES_UM])
_STRENGTHS, _LOG_RATIOS = _strength(_RATIOS), np.log(_RATIOS[1:])


def set_ratio(bits: Bits, cell: int, log_ratio: float) -> None:
    """The nearest size that has any width."""
    bits.reshape(CELL_COUNT, CELL_BITS)[cell, _SIZE_BITS] = _size_bits()[1 + np.abs(_LOG_RATIOS - log_ratio).argmin()]


def set_strengths(bits: Bits, cells: Indices, strengths: Floats) -> None:
    nearest = np.abs(strengths[:, None] - _STRENGTHS).argmin(axis=1)
    bits.reshape(CELL_COUNT, CELL_BITS)[cells[:, None], _SIZE_BITS] = _size_bits()[nearest]


@cache
def _size_bits() -> Bits:
    fields = np.zeros((len(_SIZES_UM), CELL_BITS), np.uint8)
    for row, (width_um, length_um) in enumerate(_SIZES_UM):
        set_width(fields, row, width_um)
        set_length(fields, row, length_um)
    return fields[:, _SIZE_BITS]


def wired_cells(bits: Bits) -> Indices:
    """Those that have a transistor, or would have if it had any width."""
    fields = bits.reshape(CELL_COUNT, CELL_BITS).copy()
    set_width(fields, slice(None), 1)
    circuit = decode(fields.ravel())
    return circuit.cells.compress(circuit.terminals[:, 1] != circuit.terminals[:, 2])


def size_parameters(bits: Bits) -> Parameters:
    circuit, cells, strengths = decode(bits), wired_cells(bits), np.zeros(CELL_COUNT)
    strengths[circuit.cells] = _strength(circuit.width_um / circuit.length_um)
    ones = np.ones(len(cells))
    levels = [np.unique(_STRENGTHS)] * len(cells)
    return Parameters(strengths[cells], levels, _LEAST_TURN * ones, _TURN_SHARE * ones, strengths[cells])

"""Decode a chip's 6,144 configuration bits into switches and transistors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Flags, Floats, Indices

SIDE = 16
CELL_COUNT = SIDE * SIDE
CELL_BITS = 24
NODE_COUNT = 2 * SIDE * (SIDE + 1)
GND, VDD, OPEN = NODE_COUNT, NODE_COUNT + 1, NODE_COUNT + 2

LENGTH_BITS, _TERMINAL_BITS = slice(0, 3), slice(3, 12)
WIDTH_BITS = [18, 20, 19, 14]
SWITCH_BITS = [15, 16, 17, 21, 22, 23]
LENGTH_UM_BY_CODE = np.array([0.6, 1, 8, 8, 2, 4, 8, 8])
LENGTH_CODES = {0.6: 0b000, 1: 0b001, 2: 0b100, 4: 0b101, 8: 0b010}

# A cell's places, and the place that each three-bit code selects.
_N, _E, _S, _W, _GND, _VDD, _OPEN = range(7)
_TERMINAL_PLACES = np.array(
    [
        [_E, _N, _VDD, _OPEN, _S, _GND, _W, _OPEN],  # gate
        [_E, _VDD, _N, _OPEN, _S, _GND, _W, _OPEN],  # source
        [_E, _S, _N, _W, _VDD, _GND, _OPEN, _OPEN],  # drain
    ]
)
_SWITCH_PLACES = [(_W, _E), (_N, _W), (_N, _E), (_N, _S), (_S, _E), (_S, _W)]

Bits = NDArray[np.uint8]


def _nodes_of_places() -> Indices:
    row, column = np.divmod(np.arange(CELL_COUNT), SIDE)
    west = row * (SIDE + 1) + column
    north = NODE_COUNT // 2 + row * SIDE + column
    return np.column_stack(np.broadcast_arrays(north, west + 1, north + SIDE, west, GND, VDD, OPEN))


_NODES = _nodes_of_places()
_GRID = _NODES.reshape(SIDE, SIDE, -1)
SWITCH_NODES = _NODES[:, _SWITCH_PLACES]
_CELLS = np.arange(CELL_COUNT)

PIN_NODES: Indices = np.concatenate([_GRID[:, 0, _W], _GRID[-1, :, _S], _GRID[::-1, -1, _E], _GRID[0, ::-1, _N]])
"""Pins run anticlockwise from the top of the left edge."""
CELL_NODES: Indices = _NODES[:, :4]
"""Each cell's north, east, south and west node."""
CELL_POLARITY: Indices = 1 - 2 * ((_CELLS // SIDE + _CELLS % SIDE) % 2)
"""+1 for NMOS and -1 for PMOS, in a checkerboard with NMOS at the top left."""


class Circuit(NamedTuple):
    switches: Indices
    """The two nodes of each closed switch."""
    cells: Indices
    """The cell of each transistor."""
    terminals: Indices
    """Each transistor's gate, source and drain node."""
    width_um: Floats
    length_um: Floats

    def only(self, switches: Flags, transistors: Flags) -> "Circuit":
        return Circuit._make(
            [
                self.switches.reshape(-1, 2).compress(switches.ravel(), axis=0),
                *(column[transistors] for column in self[1:]),
            ]
        )


def bits_of(config: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(config, np.uint8))


def field_codes(bits: Bits) -> Indices:
    """Each cell's length, gate, source and drain code. A field's first bit is its highest."""
    fields = bits.reshape(CELL_COUNT, CELL_BITS)
    return (4 * fields[:, 0:12:3] + 2 * fields[:, 1:12:3] + fields[:, 2:12:3]).astype(np.int64)


def decode(bits: Bits) -> Circuit:
    fields = bits.reshape(CELL_COUNT, CELL_BITS)
    codes = field_codes(bits)
    terminals = _NODES[_CELLS[:, None], _TERMINAL_PLACES[np.arange(3), codes[:, 1:]]]
    width_um = fields[:, WIDTH_BITS] @ np.array([1.0, 2.0, 4.0, 8.0])
    everything = Circuit(SWITCH_NODES, _CELLS, terminals, width_um, LENGTH_UM_BY_CODE[codes[:, 0]])
    return everything.only(fields[:, SWITCH_BITS] == 1, (width_um > 0) & (terminals != OPEN).all(axis=1))


def set_width(fields: Bits, cells: int | slice, width_um: int) -> None:
    """`fields` has a row of bits for each cell."""
    fields[cells, WIDTH_BITS] = [width_um >> place & 1 for place in range(len(WIDTH_BITS))]


def set_length(fields: Bits, cells: int | slice, length_um: float) -> None:
    fields[cells, LENGTH_BITS] = _three_bits(LENGTH_CODES[length_um])


def set_terminals(fields: Bits, cell: int, nodes: Sequence[int]) -> None:
    """Join the gate, source and drain to these: each a node of the cell, a rail or `OPEN`."""
    choices = _NODES[cell, _TERMINAL_PLACES].tolist()
    codes = [by_code.index(node) for by_code, node in zip(choices, nodes, strict=True)]
    fields[cell, _TERMINAL_BITS] = [bit for code in codes for bit in _three_bits(code)]


def _three_bits(code: int) -> list[int]:
    return [code >> 2, code >> 1 & 1, code & 1]

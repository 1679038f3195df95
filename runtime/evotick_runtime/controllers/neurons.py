"""What the network kernels share. A block is eight robots, one in each lane."""

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import WIDTH, Lanes, blocks_for, lane_rows, maximum, minimum


def genes_by_lane(genomes: Floats, trials: int) -> Floats:
    """Return shape (blocks, genes, WIDTH), with each genome repeated for its trials."""
    return by_lane(np.repeat(genomes, trials, axis=0))


def by_lane(rows: Floats) -> Floats:
    """From a row for each robot to shape (blocks, columns, WIDTH)."""
    table, robot = lane_rows(blocks_for(len(rows)), rows.shape[1]), np.arange(len(rows))
    table[robot // WIDTH, :, robot % WIDTH] = rows
    return table


@inlined
def copy_in(columns: Floats, block: int, rows: Floats) -> None:
    first = block * WIDTH
    for row in range(len(columns)):
        for lane in range(min(WIDTH, columns.shape[1] - first)):
            rows[row, lane] = columns[row, first + lane]


@inlined
def copy_out(rows: Floats, block: int, columns: Floats) -> None:
    first = block * WIDTH
    for row in range(len(columns)):
        for lane in range(min(WIDTH, columns.shape[1] - first)):
            columns[row, first + lane] = rows[row, lane]


@inlined
def tanh(x: Lanes) -> Lanes:
    """Within 1e-12: a Padé fraction for tanh(x / 32), then the double-angle formula five times."""
    small = minimum(maximum(x, -20.0), 20.0) * (1 / 32)
    square = small * small
    top = small * (1.0 + square * (1 / 9 + square * (1 / 945)))
    bottom = 1.0 + square * (4 / 9 + square * (1 / 63))
    for _ in range(5):
        top, bottom = 2.0 * top * bottom, top * top + bottom * bottom
    return top / bottom

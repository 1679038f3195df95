"""Grey-world correction, the grey and red channels, and Eq. 2 of Garvie et al."""

from typing import Any

from evotick_runtime.arrays import Floats, Singles
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import (
    PIXEL_WIDTH,
    Lanes,
    broadcast_pixels,
    lane_sum,
    load,
    maximum,
    minimum,
    pixel_rows,
    store,
)
from evotick_runtime.perception.filters import EDGES, FILTERS, NOISE, Filters
from evotick_runtime.perception.retina import COLUMNS, ROWS

_BLACK_RED, _BLACK_GREEN, _BLACK_BLUE = 40.0, 45.0, 30.0
_BLOCKS = COLUMNS // PIXEL_WIDTH
_PLANE = ROWS * _BLOCKS


def integral_rows() -> Singles:
    """Room for both channels' integral images."""
    return pixel_rows(2, ROWS + 1, COLUMNS)


@inlined
def _corrected(value: Lanes, gain: float, black: float) -> Lanes:
    return minimum(maximum(value * gain - black, 0.0), 255.0)


@inlined
def _integrate(planes: Singles, greys: Singles, reds: Singles) -> None:
    red = green = blue = broadcast_pixels(1e-6)
    for place in range(_PLANE):
        red += load(planes, place)
        green += load(planes, _PLANE + place)
        blue += load(planes, 2 * _PLANE + place)
    red_sum, green_sum, blue_sum = lane_sum(red), lane_sum(green), lane_sum(blue)
    mean = (red_sum + green_sum + blue_sum) / 3
    for place in range(_PLANE):
        red = _corrected(load(planes, place), mean / red_sum, _BLACK_RED)
        green = _corrected(load(planes, _PLANE + place), mean / green_sum, _BLACK_GREEN)
        blue = _corrected(load(planes, 2 * _PLANE + place), mean / blue_sum, _BLACK_BLUE)
        store(greys, place + _BLOCKS, load(greys, place) + 0.2989 * red + 0.587 * green + 0.114 * blue)
        store(reds, place + _BLOCKS, load(reds, place) + red * minimum(red / (green + maximum(blue, 1e-8)), 1.0))


@inlined
def _weighted(integral: Singles, filters: Filters, genome: int, index: int) -> Lanes:
    rows, weights, total = filters.rows[genome, index], filters.row_weights[genome, index], broadcast_pixels(0.0)
    span = filters.spans[genome, index]
    for unwrapped in range(span[0] // PIXEL_WIDTH, span[1] // PIXEL_WIDTH + 1):
        block = unwrapped % _BLOCKS
        above = below = broadcast_pixels(0.0)
        for edge in range(EDGES):
            above += weights[edge, 0] * load(integral, rows[edge] * _BLOCKS + block)
            below += weights[edge, 1] * load(integral, (rows[edge] + 1) * _BLOCKS + block)
        total += (above + below) * load(filters.column_weights[genome, index], block)
    return total


@kernel
def perceive(
    planes: Singles, filter_fields: Any, genome: int, chances: Floats, integrals: Singles, outputs: Floats
) -> None:
    """Write one genome's filter outputs. `chances` are uniform from 0 to 1, and become the noise."""
    filters = Filters(*filter_fields)
    _integrate(planes, integrals[0], integrals[1])
    for index in range(FILTERS):
        contrast = lane_sum(_weighted(integrals[filters.channels[genome, index]], filters, genome, index))
        output = contrast + filters.offsets[genome, index] + NOISE * chances[index]
        outputs[index] = min(output, 1.0) if output >= filters.thresholds[genome, index] else 0.0

"""Grey-world correction, the grey and red channels, and Eq. 2 of Garvie et al."""

import math
from typing import Any

from evotick_runtime.arrays import Floats
from evotick_runtime.kernels import inlined, kernel
from evotick_runtime.lanes import Lanes, lane_rows, lane_sum, larger, load, smaller, spread, store
from evotick_runtime.perception.filters import EDGES, FILTERS, NOISE, Filters
from evotick_runtime.perception.retina import COLUMNS

_BLACK_RED, _BLACK_GREEN, _BLACK_BLUE = 40.0, 45.0, 30.0


def integral_rows() -> Floats:
    """Room for both channels' integral images."""
    return lane_rows(2, COLUMNS + 1)


@inlined
def _corrected(value: Lanes, gain: float, black: float) -> Lanes:
    return smaller(larger(value * gain - black, 0.0), 255.0)


@inlined
def _integrate(strips: Floats, greys: Floats, reds: Floats) -> None:
    red = green = blue = spread(1e-9)
    for column in range(COLUMNS):
        red += load(strips, 3 * column)
        green += load(strips, 3 * column + 1)
        blue += load(strips, 3 * column + 2)
    red_sum, green_sum, blue_sum = lane_sum(red), lane_sum(green), lane_sum(blue)
    mean = (red_sum + green_sum + blue_sum) / 3
    grey_so_far = red_so_far = spread(0.0)
    for column in range(COLUMNS):
        red = _corrected(load(strips, 3 * column), mean / red_sum, _BLACK_RED)
        green = _corrected(load(strips, 3 * column + 1), mean / green_sum, _BLACK_GREEN)
        blue = _corrected(load(strips, 3 * column + 2), mean / blue_sum, _BLACK_BLUE)
        grey_so_far += 0.2989 * red + 0.587 * green + 0.114 * blue
        red_so_far += red * smaller(red / (green + larger(blue, 1e-8)), 1.0)
        store(greys, column + 1, grey_so_far)
        store(reds, column + 1, red_so_far)


@inlined
def _integral_at(integral: Floats, edge: float) -> Lanes:
    whole = math.floor(edge)
    laps, column = whole // COLUMNS, whole % COLUMNS
    low = load(integral, column)
    return low + (edge - whole) * (load(integral, column + 1) - low) + laps * load(integral, COLUMNS)


@kernel
def perceive(
    strips: Floats, filter_fields: Any, genome: int, chances: Floats, integrals: Floats, outputs: Floats
) -> None:
    """Write one genome's filter outputs. `chances` are uniform from 0 to 1, and become the noise."""
    filters = Filters(*filter_fields)
    _integrate(strips, integrals[0], integrals[1])
    for index in range(FILTERS):
        integral, weights = integrals[filters.channels[genome, index]], filters.weights[genome, index]
        total = spread(0.0)
        for edge in range(EDGES):
            total += load(weights, edge) * _integral_at(integral, filters.edges[genome, index, edge])
        output = lane_sum(total) + filters.offsets[genome, index] + NOISE * chances[index]
        outputs[index] = min(output, 1.0) if output >= filters.thresholds[genome, index] else 0.0

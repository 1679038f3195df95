"""How the default search changes a genome's visual filters."""

import numpy as np
from numpy.random import Generator

from evotick_evolution.dials import Dials
from evotick_evolution.kinds.base import Genome
from evotick_runtime.arrays import Floats
from evotick_runtime.perception.filters import EYE_BITS, FIELD_BITS, FILTERS, bits_of_fields, fields_of

_FIELD_SIZES = 2 ** np.array(list(FIELD_BITS.values()))
_NUDGES = np.array([0, 2.5, 4, 2.5, 0, 5])
_TURNS = {"x": 1.0, "y": 2.5, "height": 1.3, "threshold": 2.5}
_DIALLED = [list(FIELD_BITS).index(name) for name in _TURNS]
FILTER_DIALS = FILTERS * len(_TURNS)


def random_eyes(stream: Generator) -> Genome:
    return stream.integers(0, 2, EYE_BITS, np.uint8)


def varied_eyes(bits: Genome, stream: Generator) -> Genome:
    """Draw one filter afresh, draw one of its fields afresh, or nudge it."""
    (fields,) = fields_of(bits[None])
    own, draw = fields[stream.integers(FILTERS)], stream.random()
    if draw < 0.25:
        own[:] = stream.integers(_FIELD_SIZES)
    elif draw < 0.5:
        field = stream.integers(len(own))
        own[field] = stream.integers(_FIELD_SIZES[field])
    else:
        nudged = own + np.rint(stream.normal(0, _NUDGES) * (stream.random(len(own)) < 0.6))
        nudged[1] %= _FIELD_SIZES[1]
        own[:] = np.clip(nudged, 0, _FIELD_SIZES - 1)
    return bits_of_fields(fields)


def filter_dials(bits: Genome) -> Dials:
    """A filter may go on round the seam, for a few laps either way."""
    levels = [np.arange(size, dtype=np.float64) for size in _FIELD_SIZES[_DIALLED]]
    levels[0] = np.arange(-2 * len(levels[0]), 3 * len(levels[0]), dtype=np.float64)
    values, turns = fields_of(bits[None])[0][:, _DIALLED].ravel() * 1.0, np.tile(list(_TURNS.values()), FILTERS)
    return Dials(values, levels * FILTERS, turns, np.zeros(FILTER_DIALS), np.full(FILTER_DIALS, np.nan))


def dialled_filters(bits: Genome, values: Floats) -> Genome:
    (fields,) = fields_of(bits[None])
    fields[:, _DIALLED] = np.rint(values).reshape(FILTERS, -1) % _FIELD_SIZES[_DIALLED]
    return bits_of_fields(fields)

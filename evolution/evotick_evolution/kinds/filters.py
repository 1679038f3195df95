"""A whole genome: a controller's, followed by 120 bits of visual filters if the robot has the camera."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.base import Genome, Genomes, Kind, Stored
from evotick_evolution.kinds.bits import flipped, from_hex, to_hex
from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.perception.filters import FIELD_BITS, FILTER_BITS, FILTERS, bits_of_fields, fields_of

StoredGenome = Stored | dict[str, Stored]

_EYE_FLIP_RATE = 1 / 600
_EYE_CHANGES = 0.3
"""The share of the default search's children in which a filter changes, and not the controller."""


@dataclass(frozen=True)
class Genotype:
    kind: Kind
    has_eyes: bool

    def brains(self, genomes: Genomes) -> Genomes:
        """The controller's part, of one genome or of many."""
        return genomes[..., :-FILTER_BITS] if self.has_eyes else genomes

    def eyes(self, genomes: Genomes) -> Genomes | None:
        return genomes[..., -FILTER_BITS:].astype(np.uint8) if self.has_eyes else None

    def random(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.random(stream), lambda: random_eyes(stream))

    def founder(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.founder(stream), lambda: random_eyes(stream))

    def mutate(self, genome: Genome, stream: Generator) -> Genome:
        brain = self.kind.mutate(self.brains(genome), stream)
        return self._with_eyes(brain, lambda: flipped(genome[-FILTER_BITS:].astype(np.uint8), _EYE_FLIP_RATE, stream))

    def vary(self, genome: Genome, stream: Generator) -> Genome:
        if not self.has_eyes:
            return self.kind.vary(genome, stream)
        if stream.random() < _EYE_CHANGES:
            return self.vary_eyes(genome, stream)
        return np.concatenate([self.kind.vary(self.brains(genome), stream), genome[-FILTER_BITS:]])

    def vary_eyes(self, genome: Genome, stream: Generator) -> Genome:
        return np.concatenate([self.brains(genome), varied_eyes(genome[-FILTER_BITS:], stream)])

    def blank(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.blank(stream), lambda: random_eyes(stream))

    def tunable(self, genome: Genome, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.tunable(self.brains(genome), stream), lambda: genome[-FILTER_BITS:])

    def parameters(self, genome: Genome) -> Parameters:
        parameters = self.kind.parameters(self.brains(genome))
        return parameters.joined(filter_dials(genome[-FILTER_BITS:])) if self.has_eyes else parameters

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        if not self.has_eyes:
            return self.kind.with_parameters(genome, values)
        eyes = [dialled_filters(genome[-FILTER_BITS:], row) for row in values[:, -FILTER_DIALS:]]
        return np.hstack([self.kind.with_parameters(self.brains(genome), values[:, :-FILTER_DIALS]), eyes])

    def adopt(self, genome: Genome, earlier: "Genotype", stream: Generator) -> Genome:
        """Carry a genome over from an earlier stage, or raise ValueError. New eyes are random."""
        if type(earlier.kind) is not type(self.kind):
            raise ValueError("its controller is of another kind")
        brain = self.kind.adopt(earlier.brains(genome), earlier.kind)
        return self._with_eyes(brain, lambda: genome[-FILTER_BITS:] if earlier.has_eyes else random_eyes(stream))

    def from_floats(self, values: Floats) -> Genomes:
        brains = self.kind.from_floats(self.brains(values))
        return np.hstack([brains, values[:, -FILTER_BITS:] > 0]) if self.has_eyes else brains

    def stored(self, genome: Genome) -> StoredGenome:
        brain = self.kind.stored(self.brains(genome))
        return {"controller": brain, "filters": to_hex(genome[-FILTER_BITS:])} if self.has_eyes else brain

    def restored(self, stored: StoredGenome) -> Genome:
        """Undo `stored`, or raise ValueError."""
        if isinstance(stored, dict) != self.has_eyes:
            raise ValueError("only a robot with a camera has filters, and it must have them")
        if not isinstance(stored, dict):
            return self.kind.restored(stored)
        brain = self.kind.restored(stored.get("controller", ""))
        return np.concatenate([brain, from_hex(stored.get("filters"), FILTER_BITS)])

    def _with_eyes(self, brain: Genome, eyes: Callable[[], Genome]) -> Genome:
        return np.concatenate([brain, eyes()]) if self.has_eyes else brain


_FIELD_SIZES = 2 ** np.array(list(FIELD_BITS.values()))
_NUDGES = np.array([0, 2.5, 4, 2.5, 0, 5])
_TURNS = {"x": 1.0, "y": 2.5, "height": 1.3, "threshold": 2.5}
_DIALLED = [list(FIELD_BITS).index(name) for name in _TURNS]
FILTER_DIALS = FILTERS * len(_TURNS)


def random_eyes(stream: Generator) -> Genome:
    return stream.integers(0, 2, FILTER_BITS, np.uint8)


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


def filter_dials(bits: Genome) -> Parameters:
    """A filter may go on round the seam, for a few laps either way."""
    levels = [np.arange(size, dtype=np.float64) for size in _FIELD_SIZES[_DIALLED]]
    levels[0] = np.arange(-2 * len(levels[0]), 3 * len(levels[0]), dtype=np.float64)
    values, turns = fields_of(bits[None])[0][:, _DIALLED].ravel() * 1.0, np.tile(list(_TURNS.values()), FILTERS)
    return Parameters(values, levels * FILTERS, turns, np.zeros(FILTER_DIALS), np.full(FILTER_DIALS, np.nan))


def dialled_filters(bits: Genome, values: Floats) -> Genome:
    (fields,) = fields_of(bits[None])
    fields[:, _DIALLED] = np.rint(values).reshape(FILTERS, -1) % _FIELD_SIZES[_DIALLED]
    return bits_of_fields(fields)

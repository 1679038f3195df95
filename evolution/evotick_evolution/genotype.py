"""A whole genome: a controller's, followed by 120 bits of visual filters if the robot has the camera."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evotick_evolution.dials import Dials
from evotick_evolution.eyes import FILTER_DIALS, dialled_filters, filter_dials, random_eyes, varied_eyes
from evotick_evolution.kinds.base import Genome, Genomes, Kind, Stored
from evotick_evolution.kinds.bits import flipped, from_hex, to_hex
from evotick_runtime.arrays import Floats
from evotick_runtime.perception.filters import EYE_BITS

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
        return genomes[..., :-EYE_BITS] if self.has_eyes else genomes

    def eyes(self, genomes: Genomes) -> Genomes | None:
        return genomes[..., -EYE_BITS:].astype(np.uint8) if self.has_eyes else None

    def random(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.random(stream), lambda: random_eyes(stream))

    def founder(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.founder(stream), lambda: random_eyes(stream))

    def mutate(self, genome: Genome, stream: Generator) -> Genome:
        brain = self.kind.mutate(self.brains(genome), stream)
        return self._with_eyes(brain, lambda: flipped(genome[-EYE_BITS:].astype(np.uint8), _EYE_FLIP_RATE, stream))

    def vary(self, genome: Genome, stream: Generator) -> Genome:
        if not self.has_eyes:
            return self.kind.vary(genome, stream)
        if stream.random() < _EYE_CHANGES:
            return self.vary_eyes(genome, stream)
        return np.concatenate([self.kind.vary(self.brains(genome), stream), genome[-EYE_BITS:]])

    def vary_eyes(self, genome: Genome, stream: Generator) -> Genome:
        return np.concatenate([self.brains(genome), varied_eyes(genome[-EYE_BITS:], stream)])

    def blank(self, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.blank(stream), lambda: random_eyes(stream))

    def tunable(self, genome: Genome, stream: Generator) -> Genome:
        return self._with_eyes(self.kind.tunable(self.brains(genome), stream), lambda: genome[-EYE_BITS:])

    def dials(self, genome: Genome) -> Dials:
        dials = self.kind.dials(self.brains(genome))
        return dials.joined(filter_dials(genome[-EYE_BITS:])) if self.has_eyes else dials

    def dialled(self, genome: Genome, values: Floats) -> Genomes:
        if not self.has_eyes:
            return self.kind.dialled(genome, values)
        eyes = [dialled_filters(genome[-EYE_BITS:], row) for row in values[:, -FILTER_DIALS:]]
        return np.hstack([self.kind.dialled(self.brains(genome), values[:, :-FILTER_DIALS]), eyes])

    def adopt(self, genome: Genome, earlier: "Genotype", stream: Generator) -> Genome:
        """Carry a genome over from an earlier stage, or raise ValueError. New eyes are random."""
        if type(earlier.kind) is not type(self.kind):
            raise ValueError("its controller is of another kind")
        brain = self.kind.adopt(earlier.brains(genome), earlier.kind)
        return self._with_eyes(brain, lambda: genome[-EYE_BITS:] if earlier.has_eyes else random_eyes(stream))

    def from_floats(self, values: Floats) -> Genomes:
        brains = self.kind.from_floats(self.brains(values))
        return np.hstack([brains, values[:, -EYE_BITS:] > 0]) if self.has_eyes else brains

    def stored(self, genome: Genome) -> StoredGenome:
        brain = self.kind.stored(self.brains(genome))
        return {"controller": brain, "filters": to_hex(genome[-EYE_BITS:])} if self.has_eyes else brain

    def restored(self, stored: StoredGenome) -> Genome:
        """Undo `stored`, or raise ValueError."""
        if isinstance(stored, dict) != self.has_eyes:
            raise ValueError("only a robot with a camera has filters, and it must have them")
        if not isinstance(stored, dict):
            return self.kind.restored(stored)
        brain = self.kind.restored(stored.get("controller", ""))
        return np.concatenate([brain, from_hex(stored.get("filters"), EYE_BITS)])

    def _with_eyes(self, brain: Genome, eyes: Callable[[], Genome]) -> Genome:
        return np.concatenate([brain, eyes()]) if self.has_eyes else brain

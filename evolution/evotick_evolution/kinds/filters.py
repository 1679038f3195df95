"""Visual filters that evolve together with a controller: 120 bits after the controller's own genes."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.kinds.bits import flipped, from_hex, to_hex
from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import Wiring
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_runtime.perception.filters import FIELD_BITS, FILTER_BITS, FILTERS, bits_of_fields, fields_of
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

_FLIP_RATE = 1 / 600
_FILTER_CHANGES = 0.3
"""The share of mutations that change a filter, and not the controller."""
_FIELD_SIZES = 2 ** np.array(list(FIELD_BITS.values()))
_NUDGES = np.array([0, 2.5, 4, 2.5, 0, 5])
_SCALES = {"x": 1.0, "y": 2.5, "height": 1.3, "threshold": 2.5}
_TUNED = [list(FIELD_BITS).index(name) for name in _SCALES]
_PARAMETERS = FILTERS * len(_SCALES)


class Filtered(Kind, frozen=True, kw_only=True):
    """Wraps the kind of any controller whose robot has the panoramic camera."""

    inner: Kind

    is_abstract: ClassVar[bool] = True

    def initial(self, stream: Generator) -> Genome:
        return _joined(self.inner.initial(stream), _random_filters(stream))

    def mutate(self, genome: Genome, stream: Generator) -> Genome:
        if stream.random() < _FILTER_CHANGES:
            return mutate_filters(genome, stream)
        return _joined(self.inner.mutate(_own(genome), stream), _bits(genome))

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        return self.inner.build(_own(genomes), trials, chip)

    def dump(self, genome: Genome) -> Any:
        return {"controller": self.inner.dump(_own(genome)), "filters": to_hex(_bits(genome))}

    def load(self, stored: Any) -> Genome:
        if not isinstance(stored, dict):
            raise ValueError("a robot with a camera must have filters")
        return _joined(self.inner.load(stored.get("controller", "")), from_hex(stored.get("filters"), FILTER_BITS))

    def paper_initial(self, stream: Generator) -> Genome:
        return _joined(self.inner.paper_initial(stream), _random_filters(stream))

    def paper_mutate(self, genome: Genome, stream: Generator) -> Genome:
        return _joined(self.inner.paper_mutate(_own(genome), stream), flipped(_bits(genome), _FLIP_RATE, stream))

    def is_tunable(self) -> bool:
        return self.inner.is_tunable()

    def blank(self, stream: Generator) -> Genome:
        return _joined(self.inner.blank(stream), _random_filters(stream))

    def tunable(self, genome: Genome, stream: Generator) -> Genome:
        return _joined(self.inner.tunable(_own(genome), stream), _bits(genome))

    def parameters(self, genome: Genome) -> Parameters:
        return self.inner.parameters(_own(genome)).joined(_filter_parameters(_bits(genome)))

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        filters = [_with_filter_parameters(_bits(genome), row) for row in values[:, -_PARAMETERS:]]
        return np.hstack([self.inner.with_parameters(_own(genome), values[:, :-_PARAMETERS]), filters])

    def from_floats(self, values: Floats) -> Genomes:
        return np.hstack([self.inner.from_floats(_own(values)), values[:, -FILTER_BITS:] > 0])

    def size(self, genome: Genome) -> int:
        return self.inner.size(_own(genome))

    def traits(self, ranked: Genomes) -> dict[str, float]:
        return self.inner.traits(_own(ranked))

    def on_chip(self, genome: Genome, trial: Trial) -> tuple[bytes, Wiring] | None:
        return self.inner.on_chip(_own(genome), trial)


def parts_of(kind: Kind, genomes: Genomes) -> tuple[Kind, Genomes, Genomes | None]:
    """The controller's own kind, its genes, and the filters' genes if there are any. For one genome or an array."""
    return (kind.inner, _own(genomes), _bits(genomes)) if isinstance(kind, Filtered) else (kind, genomes, None)


def transferred(genome: Genome, earlier: Kind, kind: Kind, stream: Generator) -> Genome:
    """Carry a genome over from an earlier stage, or raise ValueError. New filters are random."""
    (was, genes, bits), now = parts_of(earlier, genome), kind.inner if isinstance(kind, Filtered) else kind
    if type(was) is not type(now):
        raise ValueError("its controller is of another kind")
    genes = now.transfer(genes, was)
    return genes if now is kind else _joined(genes, _random_filters(stream) if bits is None else bits)


def mutate_filters(genome: Genome, stream: Generator) -> Genome:
    return _joined(_own(genome), _mutated_filters(_bits(genome), stream))


def _own(genomes: Genomes) -> Genomes:
    return genomes[..., :-FILTER_BITS]


def _bits(genomes: Genomes) -> Genomes:
    return genomes[..., -FILTER_BITS:].astype(np.uint8)


def _joined(genes: Genome, bits: Genome) -> Genome:
    if not isinstance(genes, np.ndarray) or genes.ndim != 1:
        raise InputError("with the panoramic camera, a kind's genome must be an array with one axis")
    return np.concatenate([genes, bits])


def _random_filters(stream: Generator) -> Genome:
    return stream.integers(0, 2, FILTER_BITS, np.uint8)


def _mutated_filters(bits: Genome, stream: Generator) -> Genome:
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


def _filter_parameters(bits: Genome) -> Parameters:
    """A filter may go on round the seam, for a few laps either way."""
    levels = [np.arange(size, dtype=np.float64) for size in _FIELD_SIZES[_TUNED]]
    levels[0] = np.arange(-2 * len(levels[0]), 3 * len(levels[0]), dtype=np.float64)
    values, scales = fields_of(bits[None])[0][:, _TUNED].ravel() * 1.0, np.tile(list(_SCALES.values()), FILTERS)
    return Parameters(values, levels * FILTERS, scales, np.zeros(_PARAMETERS), np.full(_PARAMETERS, np.nan))


def _with_filter_parameters(bits: Genome, values: Floats) -> Genome:
    (fields,) = fields_of(bits[None])
    fields[:, _TUNED] = np.rint(values).reshape(FILTERS, -1) % _FIELD_SIZES[_TUNED]
    return bits_of_fields(fields)

"""Genomes that are strings of bits."""

import re
from typing import Any, ClassVar

import numpy as np

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_runtime.arrays import Floats


class BitKind(Kind, frozen=True):
    is_abstract: ClassVar[bool] = True
    flip_rate: ClassVar[float]

    def bit_count(self) -> int:
        raise NotImplementedError

    def initial(self, stream: np.random.Generator) -> Genome:
        return self.paper_initial(stream)

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        return self.paper_mutate(genome, stream)

    def paper_initial(self, stream: np.random.Generator) -> Genome:
        return stream.integers(0, 2, self.bit_count(), np.uint8)

    def paper_mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        return flipped(genome, self.flip_rate, stream)

    def from_floats(self, values: Floats) -> Genomes:
        return (values > 0).astype(np.uint8)

    def dump(self, genome: Genome) -> str:
        return to_hex(genome)

    def load(self, stored: Any) -> Genome:
        return from_hex(stored, self.bit_count())


def flipped(bits: Genome, rate: float, stream: np.random.Generator) -> Genome:
    return bits ^ (stream.random(len(bits)) < rate)


def to_hex(bits: Genome) -> str:
    return np.packbits(bits.astype(np.uint8)).tobytes().hex()


def from_hex(stored: object, count: int) -> Genome:
    digits = -(-count // 8) * 2
    if not (isinstance(stored, str) and re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", stored)):
        raise ValueError(f"it must be {digits} hexadecimal digits")
    return np.unpackbits(np.frombuffer(bytes.fromhex(stored), np.uint8))[:count]

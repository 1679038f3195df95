"""The transistor array, whose genome is the chip's own configuration bits."""

import re
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import COMMANDS, SENSES, Genome, Genomes, Kind
from evotick_runtime.chip import CONFIG_BITS, PIN_COUNT, Wiring
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.genome import CELL_BITS, CELL_COUNT, LENGTH_BITS, bits_of, decode, field_codes
from evotick_sims.chip.settings import ChipSettings

Pins = tuple[Annotated[int, Meta(ge=0, lt=PIN_COUNT)], ...]

_FLIP_RATE = 1 / 600
# Four codes mean 8 um. The repair keeps the first, so that all five lengths are equally likely.
_DISTINCT_LENGTH_CODES = np.array([0b000, 0b001, 0b010, 0b100, 0b101])


class Fpta(Kind, frozen=True, tag="fpta"):
    input_pins: Pins = (26, 21, 40, 58, 53, 7)
    output_pins: Pins = (42, 37)

    robots_per_batch: ClassVar[int] = 24

    def __post_init__(self) -> None:
        if (len(self.input_pins), len(self.output_pins)) != (len(SENSES), len(COMMANDS)):
            raise ValueError(f"give {len(SENSES)} input_pins and {len(COMMANDS)} output_pins")
        if len({*self.input_pins, *self.output_pins}) < len(SENSES) + len(COMMANDS):
            raise ValueError("a pin is used twice")

    def random(self, stream: np.random.Generator) -> Genome:
        return repair_lengths(stream.integers(0, 2, CONFIG_BITS, np.uint8), stream)

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        return repair_lengths(genome ^ (stream.random(CONFIG_BITS) < _FLIP_RATE), stream)

    def founder(self, stream: np.random.Generator) -> Genome:
        from evotick_evolution.kinds.circuit_edits import sparse_genome

        return sparse_genome(self.random(stream), stream)

    def vary(self, genome: Genome, stream: np.random.Generator) -> Genome:
        from evotick_evolution.kinds.circuit_edits import edited

        return edited(genome, self.wiring(), stream)

    def build(self, genomes: Genomes, trials: int, chip: ChipSettings) -> BatchController:
        from evotick_sims.chip.controller import ChipControllers

        return ChipControllers([decode(genome) for genome in genomes], trials, self.wiring(), chip)

    def stored(self, genome: Genome) -> str:
        return config_of(genome).hex()

    def restored(self, stored: str | list[float]) -> Genome:
        if not (isinstance(stored, str) and re.fullmatch(f"[0-9a-fA-F]{{{CONFIG_BITS // 4}}}", stored)):
            raise ValueError(f"a chip's genome is {CONFIG_BITS // 4} hexadecimal digits")
        return bits_of(bytes.fromhex(stored))

    def wiring(self) -> Wiring:
        return Wiring(SENSES, self.input_pins, COMMANDS, self.output_pins)


def config_of(genome: Genome) -> bytes:
    return np.packbits(genome).tobytes()


def repair_lengths(genome: Genome, stream: np.random.Generator) -> Genome:
    """Replace each redundant length code with a random distinct one, in place."""
    redundant = ~np.isin(field_codes(genome)[:, 0], _DISTINCT_LENGTH_CODES)
    codes = stream.choice(_DISTINCT_LENGTH_CODES, redundant.sum())
    genome.reshape(CELL_COUNT, CELL_BITS)[redundant, LENGTH_BITS] = codes[:, None] >> np.array([2, 1, 0]) & 1
    return genome

"""Kinds whose genome is the chip's 6,144 configuration bits, and the paper's arrays of other units."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.kinds.bits import BitKind
from evotick_runtime.chip import CONFIG_BITS, PIN_COUNT, Wiring
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.genome import CELL_BITS, CELL_COUNT, LENGTH_BITS, LENGTH_CODES, decode, field_codes
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

Pins = tuple[Annotated[int, Meta(ge=0, lt=PIN_COUNT)], ...]

_DISTINCT_LENGTH_CODES = np.array(list(LENGTH_CODES.values()))


class Array(BitKind, frozen=True):
    """Pins that are not given are the paper's, in order, and then the lowest that are free."""

    input_pins: Pins = ()
    output_pins: Pins = ()

    is_abstract: ClassVar[bool] = True
    flip_rate: ClassVar[float] = 1 / 600
    robots_per_batch: ClassVar[int] = 48

    def __post_init__(self) -> None:
        wiring = self.wiring()
        if (len(wiring.input_pins), len(wiring.output_pins)) != (len(self.inputs), len(self.outputs)):
            raise ValueError(f"give {len(self.inputs)} input_pins and {len(self.outputs)} output_pins")
        if len({*wiring.input_pins, *wiring.output_pins}) < len(self.inputs) + len(self.outputs):
            raise ValueError("a pin is used twice")

    def usual_pins(self) -> tuple[Sequence[int], Sequence[int]]:
        return (26, 21, 40, 58, 53, 7, 50, 29, 24, 55, 11, *range(PIN_COUNT)), (42, 37)

    def wiring(self) -> Wiring:
        usual_inputs, usual_outputs = self.usual_pins()
        output_pins = self.output_pins or tuple(usual_outputs[: len(self.outputs)])
        free = [pin for pin in dict.fromkeys(usual_inputs) if pin not in output_pins]
        return Wiring(self.inputs, self.input_pins or tuple(free[: len(self.inputs)]), self.outputs, output_pins)

    def bit_count(self) -> int:
        return CONFIG_BITS

    def paper_initial(self, stream: np.random.Generator) -> Genome:
        return repair_lengths(super().paper_initial(stream), stream)

    def paper_mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        return repair_lengths(super().paper_mutate(genome, stream), stream)

    def transfer(self, genome: Genome, earlier: Kind) -> Genome:
        return genome


def repair_lengths(genome: Genome, stream: np.random.Generator) -> Genome:
    """Four codes mean 8 um. Replace three of them at random, in place, so that all lengths are as likely."""
    redundant = ~np.isin(field_codes(genome)[:, 0], _DISTINCT_LENGTH_CODES)
    codes = stream.choice(_DISTINCT_LENGTH_CODES, redundant.sum())
    genome.reshape(CELL_COUNT, CELL_BITS)[redundant, LENGTH_BITS] = codes[:, None] >> np.array([2, 1, 0]) & 1
    return genome


class UnitArray(Array, frozen=True):
    is_abstract: ClassVar[bool] = True

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_sims.chip.units import Rule, UnitArrays

        rule, circuits = Rule[type(self).__name__.upper()], [decode(genome) for genome in genomes]
        return UnitArrays(rule, circuits, len(trials), self.wiring(), chip)


class Threshold(UnitArray, frozen=True, tag="threshold"):
    """Eq. 5."""


class Linear(UnitArray, frozen=True, tag="linear"):
    """Eq. 6."""


class Dyna(UnitArray, frozen=True, tag="dyna"):
    """Eq. 7 and 8."""

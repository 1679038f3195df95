"""The transistor array, whole or constrained as in Garvie et al., sections 6 and 8."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.arrays import Array
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.kinds.circuit.sizes import set_strengths, size_parameters, wired_cells
from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import CONFIG_BITS, Wiring
from evotick_runtime.controllers.batch import Alternatives, BatchController
from evotick_sims.chip.genome import CELL_BITS, CELL_COUNT, LENGTH_CODES, decode, set_length, set_width
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

_HALF_ROWS = 8
_LEFT_PINS, _RIGHT_PINS = range(_HALF_ROWS), range(47, 47 - _HALF_ROWS, -1)


class Fpta(Array, frozen=True, tag="fpta"):
    width_um: Annotated[int, Meta(ge=0, le=15)] | None = None
    """Fixes every transistor's width."""
    length_um: float | None = None
    half: Literal["all", "top", "bottom", "both"] = "all"
    """Otherwise the genome's top half is used, in that half of the chip. With both, trials take turns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.length_um is not None and self.length_um not in LENGTH_CODES:
            raise ValueError(f"length_um must be one of {', '.join(map(str, LENGTH_CODES))}")
        pins = {*self.wiring().input_pins, *self.wiring().output_pins}
        if self.half != "all" and not pins <= {*_LEFT_PINS, *_RIGHT_PINS}:
            raise ValueError("on half of the chip, give pins of the top half: 0 to 7 and 40 to 47")

    def usual_pins(self) -> tuple[Sequence[int], Sequence[int]]:
        if self.half == "all":
            return super().usual_pins()
        return (40, 6, 43, 1, 47, 4, *_LEFT_PINS, *_RIGHT_PINS), (45, 42)

    def cell_count(self) -> int:
        return CELL_COUNT if self.half == "all" else CELL_COUNT // 2

    def initial(self, stream: np.random.Generator) -> Genome:
        from evotick_evolution.kinds.circuit.mutations import random_circuit

        return random_circuit(self.wiring(), self.cell_count(), stream)

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        from evotick_evolution.kinds.circuit.mutations import edited

        child = edited(genome, self.wiring(), self.cell_count(), stream)
        return self.paper_mutate(genome, stream) if child is None else child

    def is_tunable(self) -> bool:
        from evotick_evolution.kinds.circuit.template import has_room

        return self.width_um is None and self.length_um is None and has_room(self.wiring(), self.cell_count())

    def blank(self, stream: np.random.Generator) -> Genome:
        return np.zeros(CONFIG_BITS, np.uint8)

    def tunable(self, genome: Genome, stream: np.random.Generator) -> Genome:
        from evotick_evolution.kinds.circuit.template import layered

        return layered(genome, self.wiring(), self.cell_count(), stream)

    def parameters(self, genome: Genome) -> Parameters:
        return size_parameters(genome)

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        copies, cells = np.tile(genome, (len(values), 1)), wired_cells(genome)
        for copy, strengths in zip(copies, values, strict=True):
            set_strengths(copy, cells, strengths)
        return copies

    def placed(self, genome: Genome, lower: bool = False) -> tuple[Genome, Wiring]:
        """The bits that are programmed, and the pins that go with them."""
        fields, wiring = genome.reshape(CELL_COUNT, CELL_BITS).copy(), self.wiring()
        if self.width_um is not None:
            set_width(fields, slice(None), self.width_um)
        if self.length_um is not None:
            set_length(fields, slice(None), self.length_um)
        fields[self.cell_count() :] = 0
        if not lower:
            return fields.ravel(), wiring
        inputs, outputs = (tuple(map(_lowered, pins)) for pins in (wiring.input_pins, wiring.output_pins))
        return np.roll(fields.ravel(), CONFIG_BITS // 2), replace(wiring, input_pins=inputs, output_pins=outputs)

    def _is_lower(self, trial: Trial) -> bool:
        return self.half == "bottom" or (self.half == "both" and trial.turn(2) == 1)

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_sims.chip.controller import ChipControllers

        def in_half(lower: bool) -> BatchController:
            placed = [self.placed(genome, lower) for genome in genomes]
            return ChipControllers([decode(bits) for bits, _ in placed], trials, placed[0][1], chip)

        lower = [self._is_lower(trial) for trial in trials]
        if len(set(lower)) == 1:
            return in_half(lower[0])
        return Alternatives(in_half(False), in_half(True), np.tile(lower, len(genomes)))

    def on_chip(self, genome: Genome, trial: Trial) -> tuple[bytes, Wiring]:
        bits, wiring = self.placed(genome, self._is_lower(trial))
        return np.packbits(bits).tobytes(), wiring

    def size(self, genome: Genome) -> int:
        from evotick_sims.chip.pruning import live_part

        bits, wiring = self.placed(genome)
        return len(live_part(decode(bits), wiring.output_pins)[0].cells)

    def traits(self, ranked: Genomes) -> dict[str, float]:
        return {"transistors": self.size(ranked[0])}


class Routing(Fpta, frozen=True, tag="routing"):
    """The chip with no transistors."""

    width_um: Literal[0] = 0

    def initial(self, stream: np.random.Generator) -> Genome:
        return self.paper_initial(stream)

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        return self.paper_mutate(genome, stream)


def _lowered(pin: int) -> int:
    return pin + _HALF_ROWS if pin in _LEFT_PINS else pin - _HALF_ROWS

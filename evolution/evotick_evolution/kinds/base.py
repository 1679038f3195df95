"""What a search and a simulation need from a kind of controller."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import Wiring
from evotick_runtime.controllers.batch import BatchController, Interleaved
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

Genome = NDArray[Any]
Genomes = NDArray[Any]
"""One genome in each row."""
Names = Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(min_length=1, max_length=256)]
Stored = str | list[float]


class Kind(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    """A subclass's fields are its settings, under `[controller]`."""

    inputs: Names = IR_NAMES
    outputs: Names = WHEEL_NAMES

    robots_per_batch: ClassVar[int] = 96
    """As many as keep their working data in the processor's cache."""

    def random(self, stream: np.random.Generator) -> Genome:
        """A genome as the paper draws one."""
        raise NotImplementedError

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """A copy, mutated as in the paper."""
        raise NotImplementedError

    def founder(self, stream: np.random.Generator) -> Genome:
        """A random genome from wherever searches do best to begin. It knows nothing of the task."""
        return self.random(stream)

    def vary(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """A copy, mutated in the best way that we know."""
        return self.mutate(genome, stream)

    def is_tunable(self) -> bool:
        """Whether it has the four methods below."""
        return False

    def blank(self, stream: np.random.Generator) -> Genome:
        """What `tunable` is given when there is no earlier run."""
        return self.founder(stream)

    def tunable(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """A genome that keeps what it can of this one, and has a dial for every input and output."""
        return genome

    def parameters(self, genome: Genome) -> Parameters:
        raise NotImplementedError

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        """A copy for each row of values."""
        raise NotImplementedError

    def adopt(self, genome: Genome, earlier: "Kind") -> Genome:
        """Carry a genome over from other settings of this kind, or raise ValueError."""
        if earlier != self:
            raise ValueError("its controller has other settings")
        return genome

    def from_floats(self, values: Floats) -> Genomes:
        """Genomes from rows of any real numbers, for searches that know nothing of this kind."""
        raise NotImplementedError

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        """A controller for every genome in every trial."""
        raise NotImplementedError

    def build_paired(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        """A controller for each genome in its own trial."""
        columns = {trial: np.flatnonzero([each == trial for each in trials]) for trial in dict.fromkeys(trials)}
        return Interleaved([(self.build(genomes[own], [trial], chip), own) for trial, own in columns.items()])

    def stored(self, genome: Genome) -> Stored:
        raise NotImplementedError

    def restored(self, stored: Stored) -> Genome:
        """Undo `stored`, or raise ValueError."""
        raise NotImplementedError

    def size(self, genome: Genome) -> int:
        """What parsimony pressure counts."""
        return 0

    def traits(self, ranked: Genomes) -> dict[str, float]:
        """Figures about a generation, for its row of the log."""
        return {}

    def on_chip(self, genome: Genome, trial: Trial) -> tuple[bytes, Wiring] | None:
        """The configuration and the pins, if this kind can run on a real chip."""
        return None

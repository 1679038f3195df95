"""What a search and a simulation need from a kind of controller."""

from typing import Any, ClassVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evotick_runtime.chip import Wiring
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.wheeled import IR_CHANNELS, WHEEL_CHANNELS
from evotick_sims.chip.settings import ChipSettings

Genome = NDArray[Any]
Genomes = NDArray[Any]
"""One genome in each row."""

SENSES = tuple(channel.name for channel in IR_CHANNELS)
COMMANDS = tuple(channel.name for channel in WHEEL_CHANNELS)


class Kind(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    """A subclass's fields are its settings, under `[controller]`."""

    robots_per_batch: ClassVar[int]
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

    def build(self, genomes: Genomes, trials: int, chip: ChipSettings) -> BatchController:
        raise NotImplementedError

    def stored(self, genome: Genome) -> str | list[float]:
        raise NotImplementedError

    def restored(self, stored: str | list[float]) -> Genome:
        """Undo `stored`, or raise ValueError."""
        raise NotImplementedError

    def wiring(self) -> Wiring | None:
        """The pins, if this kind can run on a chip."""
        return None

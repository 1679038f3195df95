"""What a search and a simulation need from a kind of controller."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import Wiring
from evotick_runtime.components import Component
from evotick_runtime.controllers.batch import BatchController, Interleaved
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

Genome = Any
"""Whatever a kind makes of it. Ours are rows of numbers."""
Genomes = Any
"""A list of genomes, or an array with one in each row."""
Names = Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(min_length=1, max_length=256)]


class Kind(Component, frozen=True, tag_field="kind"):
    """A kind of controller, with its encoding. A subclass needs `initial`, `mutate` and `build`.

    Its fields are its settings, under `[controller]`. A genome may be an array, or any plain data or dataclass.
    """

    inputs: Names = IR_NAMES
    outputs: Names = WHEEL_NAMES

    is_abstract: ClassVar[bool] = True
    is_evolved: ClassVar[bool] = True
    robots_per_batch: ClassVar[int] = 96
    """As many as keep their working data in the processor's cache."""

    def initial(self, stream: np.random.Generator) -> Genome:
        """Return a random genome, from wherever searches do best to begin. It knows nothing of the task."""
        raise self._lacks("initial")

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """Return a changed copy."""
        raise self._lacks("mutate")

    def crossover(self, mother: Genome, father: Genome, stream: np.random.Generator) -> Genome:
        """Return a child that is cut at one point. A genome that is not a sequence has only its mother."""
        if not isinstance(mother, np.ndarray | list | tuple) or len(mother) < 2:
            return mother
        cut = stream.integers(1, len(mother))
        return (
            np.concatenate([mother[:cut], father[cut:]])
            if isinstance(mother, np.ndarray)
            else mother[:cut] + father[cut:]
        )

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        """Return a controller for every genome in every trial. Genomes that are arrays come as one array."""
        raise self._lacks("build")

    def dump(self, genome: Genome) -> Any:
        """Return the genome as data that JSON can hold."""
        return msgspec.to_builtins(genome, enc_hook=lambda value: value.tolist())

    def load(self, stored: Any) -> Genome:
        """Undo `dump`, or raise ValueError."""
        example = self.initial(np.random.default_rng(0))
        if not isinstance(example, np.ndarray):
            return msgspec.convert(stored, type(example), dec_hook=lambda _type, value: np.array(value))
        if isinstance(stored, dict) or (genome := np.array(stored, example.dtype)).ndim != example.ndim:
            raise ValueError(f"it must be an array of numbers, like one of shape {example.shape}")
        return genome

    def paper_initial(self, stream: np.random.Generator) -> Genome:
        """Return a genome as the paper's GA draws one."""
        return self.initial(stream)

    def paper_mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """Return a copy, mutated as in the paper."""
        return self.mutate(genome, stream)

    def learns(self) -> bool:
        """Whether `build` gives `LearningNets`, whose weights can be shown, frozen and saved."""
        return False

    def is_tunable(self) -> bool:
        """Whether it has the four methods below, which the natural evolution strategy needs."""
        return False

    def blank(self, stream: np.random.Generator) -> Genome:
        """What `tunable` is given when there is no earlier run."""
        return self.initial(stream)

    def tunable(self, genome: Genome, stream: np.random.Generator) -> Genome:
        """A genome that keeps what it can of this one, and has a parameter for every input and output."""
        return genome

    def parameters(self, genome: Genome) -> Parameters:
        """The numbers in a genome that can change by degrees."""
        raise self._lacks("parameters")

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        """A copy for each row of values."""
        raise self._lacks("with_parameters")

    def transfer(self, genome: Genome, earlier: "Kind") -> Genome:
        """Carry a genome over from other settings of this kind, or raise ValueError."""
        if earlier != self:
            raise ValueError("its controller has other settings")
        return genome

    def from_floats(self, values: Floats) -> Genomes:
        """Genomes from rows of any real numbers, for searches that know nothing of this kind."""
        raise self._lacks("from_floats")

    def build_paired(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        """A controller for each genome in its own trial."""
        columns = {trial: np.flatnonzero([each == trial for each in trials]) for trial in dict.fromkeys(trials)}
        return Interleaved(
            [(self.build(stacked([genomes[n] for n in own]), [trial], chip), own) for trial, own in columns.items()]
        )

    def size(self, genome: Genome) -> int:
        """What parsimony pressure counts."""
        return 0

    def traits(self, ranked: Genomes) -> dict[str, float]:
        """Figures about a generation, for its row of the log."""
        return {}

    def on_chip(self, genome: Genome, trial: Trial) -> tuple[bytes, Wiring] | None:
        """The configuration and the pins, if this kind can run on a real chip."""
        return None


def stacked(genomes: Genomes) -> Genomes:
    """One array, if the genomes are arrays of one shape."""
    is_regular = all(isinstance(each, np.ndarray) and each.shape == genomes[0].shape for each in genomes)
    return np.asarray(genomes) if is_regular else list(genomes)


def digest_of(kind: Kind, genomes: Genomes) -> str:
    together = stacked(genomes)
    is_array = isinstance(together, np.ndarray)
    return hashlib.sha256(
        together.tobytes() if is_array else msgspec.json.encode([*map(kind.dump, genomes)])
    ).hexdigest()

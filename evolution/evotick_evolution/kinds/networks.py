"""Neural networks, whose genes are bounded real numbers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from msgspec import Meta, structs

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.kinds.parameters import Parameters
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

MAX_GENES = 200_000

Layers = Annotated[tuple[Annotated[int, Meta(ge=1, le=10_000)], ...], Meta(max_length=100)]

_WEIGHT_RANGE = (-5.0, 5.0)
_TIME_CONSTANT_RANGE_S = (0.3, 10.0)
_LEVELS, _MOST_PARAMETERS = 1001, 500
_WEIGHT_SCALE, _TIME_SCALE_S = 1.0, 0.03
_CREEP_RATE, _CREEP_SIZE = 0.036, 0.2


class Network(Kind, frozen=True):
    """A kind whose genome has shape (genes,), each from -5 to 5. A subclass needs `gene_count` and `build`."""

    hidden: Layers = ()

    is_abstract: ClassVar[bool] = True
    robots_per_batch: ClassVar[int] = 192
    gene_scale: ClassVar[float] = 1.0
    """A useful size for a gene."""

    def __post_init__(self) -> None:
        if self.gene_count() > MAX_GENES:
            raise ValueError(f"{self.gene_count()} genes is more than the limit of {MAX_GENES}")

    def layer_sizes(self) -> tuple[int, ...]:
        """The numbers of inputs, of neurons in each hidden layer, and of outputs."""
        return (len(self.inputs), *self.hidden, len(self.outputs))

    def gene_count(self) -> int:
        """How many numbers a genome has."""
        raise self._lacks("gene_count")

    def bounds(self) -> Floats:
        """Each gene's lowest value, then each gene's highest."""
        return np.repeat(np.array(_WEIGHT_RANGE)[:, None], self.gene_count(), axis=1)

    def paper_initial(self, stream: np.random.Generator) -> Genome:
        return np.asarray(stream.uniform(*self.bounds()))

    def paper_mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        creep = stream.normal(0, _CREEP_SIZE, len(genome)) * (stream.random(len(genome)) < _CREEP_RATE)
        return np.clip(genome + creep, *self.bounds())

    def initial(self, stream: np.random.Generator) -> Genome:
        # Large weights saturate every neuron, and then no small change matters.
        return np.clip(stream.normal(0, self.gene_scale, self.gene_count()), *self.bounds())

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        chosen = stream.random(len(genome)) < stream.uniform(0, 0.3)
        chosen[stream.integers(len(genome))] = True
        size = self.gene_scale * np.exp(stream.uniform(np.log(0.1), np.log(1.5)))
        return np.clip(genome + stream.normal(0, size, len(genome)) * chosen, *self.bounds())

    def is_tunable(self) -> bool:
        return self.gene_count() <= _MOST_PARAMETERS

    def parameters(self, genome: Genome) -> Parameters:
        levels = [np.linspace(low, high, _LEVELS) for low, high in self.bounds().T]
        # A nudge at a still pose cannot show the lag that a time constant adds, so those turn only a little.
        scales = np.array([_TIME_SCALE_S if gene == "time" else _WEIGHT_SCALE for _, gene in self.gene_names()])
        return Parameters(genome, levels, scales, np.zeros(len(genome)), genome)

    def with_parameters(self, genome: Genome, values: Floats) -> Genomes:
        return values

    def from_floats(self, values: Floats) -> Genomes:
        return np.clip(values, *self.bounds())

    def build_paired(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        return self.build(genomes, trials[:1], chip)  # Nothing in these networks depends on the trial.

    def gene_names(self) -> list[tuple[str, str]]:
        """The neuron that each gene belongs to, and what it is there. A later stage finds its genes by these."""
        return [(str(place), "weight") for place in range(self.gene_count())]

    def _neuron_names(self) -> list[list[str]]:
        hidden = [[f"{layer}:{place}" for place in range(size)] for layer, size in enumerate(self.hidden)]
        return [list(self.inputs), *hidden, list(self.outputs)]

    def transfer(self, genome: Genome, earlier: Kind) -> Genome:
        """A new input starts with no effect."""
        assert isinstance(earlier, Network)
        if structs.replace(earlier, inputs=self.inputs) != self:
            raise ValueError("its network has other layers")
        if earlier != self and type(self).gene_names is Network.gene_names:
            raise ValueError("its controller has other inputs")
        old = dict(zip(earlier.gene_names(), genome, strict=True))
        return self.from_floats(np.array([old.get(name, 0.0) for name in self.gene_names()]))

    def dump(self, genome: Genome) -> list[float]:
        return [float(gene) for gene in genome]

    def load(self, stored: Any) -> Genome:
        if not isinstance(stored, list | tuple) or len(stored) != self.gene_count():
            raise ValueError(f"this network's genome is a list of {self.gene_count()} numbers")
        genome, (low, high) = np.array(msgspec.convert(stored, list[float])), self.bounds()
        if not ((low <= genome) & (genome <= high)).all():
            raise ValueError("a gene is outside its range")
        return genome


class Mlp(Network, frozen=True, tag="mlp"):
    hidden: Layers = (8,)

    def gene_count(self) -> int:
        return sum((below + 1) * above for below, above in pairwise(self.layer_sizes()))

    def gene_names(self) -> list[tuple[str, str]]:
        layers = pairwise(self._neuron_names())
        return [(neuron, gene) for below, above in layers for neuron in above for gene in (*below, "bias")]

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_runtime.controllers.mlp import Mlps

        return Mlps(self.layer_sizes(), genomes, len(trials))


class Ctrnn(Network, frozen=True, tag="ctrnn"):
    """Each layer feeds the next, and each hidden layer itself. The default is the paper's 55 genes."""

    hidden: Layers = (3,)

    gene_scale: ClassVar[float] = 3.0

    def targets(self) -> list[tuple[int, int]]:
        sizes = self.layer_sizes()
        starts = [0, *accumulate(sizes)]
        hidden = [(starts[layer], starts[layer + 2]) for layer in range(1, len(sizes) - 1)]
        by_layer = [(starts[1], starts[2]), *hidden, (0, 0)]
        return [reach for reach, size in zip(by_layer, sizes, strict=True) for _ in range(size)]

    def _genes_by_neuron(self) -> list[int]:
        return [2 + end - first for first, end in self.targets()]

    def gene_count(self) -> int:
        return sum(self._genes_by_neuron())

    def gene_names(self) -> list[tuple[str, str]]:
        neurons = [name for layer in self._neuron_names() for name in layer]
        pairs = zip(neurons, self.targets(), strict=True)
        return [(neuron, gene) for neuron, reach in pairs for gene in ("bias", "time", *neurons[slice(*reach)])]

    def bounds(self) -> Floats:
        bounds = super().bounds()
        bounds.T[np.cumsum([1, *self._genes_by_neuron()[:-1]])] = _TIME_CONSTANT_RANGE_S
        return bounds

    def initial(self, stream: np.random.Generator) -> Genome:
        """Quick neurons, each in the middle of its range when its inputs are: there, small changes matter."""
        genes, inflows = (
            dict(zip(self.gene_names(), super().initial(stream), strict=True)),
            defaultdict[str, float](float),
        )
        for (_, target), weight in genes.items():
            inflows[target] += weight / 2
        for neuron, gene in genes:
            if gene == "bias":
                genes[neuron, gene] = stream.normal(-1.5 if neuron in self.inputs else -inflows[neuron], 0.7)
            elif gene == "time":
                genes[neuron, gene] = 0.0
        return self.from_floats(np.array(list(genes.values())))

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_runtime.controllers.ctrnn import Ctrnns

        return Ctrnns(self.targets(), len(self.outputs), genomes, len(trials))

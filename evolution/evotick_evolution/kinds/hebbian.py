"""Floreano and Urzelai's networks: five bits for each neuron or each synapse."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_evolution.kinds.bits import BitKind
from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Noise, Trial, Use

if TYPE_CHECKING:
    from evotick_runtime.controllers.hebbian import Synapses

GENE_BITS = 5
MAX_NEURONS = 128
RATES = np.array([0.0, 0.3, 0.6, 0.9])
START_WEIGHT = 0.1
_REDRAWING = 0.3
"""How often a child has whole genes drawn afresh, in place of flipped bits."""


class Recurrent(BitKind, frozen=True):
    """The neurons are the inputs, the hidden ones and the outputs, in that order."""

    hidden: Annotated[int, Meta(ge=0)] = 0
    encoding: Literal["node", "synapse"] = "synapse"
    """A neuron's gene gives the sign of its outgoing signal, and the rest to its incoming synapses."""
    into_inputs: bool = True
    """Whether input neurons have incoming synapses."""

    is_abstract: ClassVar[bool] = True
    flip_rate: ClassVar[float] = 0.05
    robots_per_batch: ClassVar[int] = 160

    def __post_init__(self) -> None:
        if self.neurons() > MAX_NEURONS:
            raise ValueError(f"{self.neurons()} neurons is more than the limit of {MAX_NEURONS}")

    def neurons(self) -> int:
        return len(self.inputs) + self.hidden + len(self.outputs)

    def bit_count(self) -> int:
        return GENE_BITS * (self.neurons() if self.encoding == "node" else int(self._exists().sum()))

    def mutate(self, genome: Genome, stream: np.random.Generator) -> Genome:
        child = genome.copy()
        if stream.random() < _REDRAWING:
            genes = child.reshape(-1, GENE_BITS)
            for gene in stream.integers(len(genes), size=stream.geometric(0.6)):
                genes[gene] = stream.integers(0, 2, GENE_BITS)
            return child
        child[stream.integers(len(child), size=stream.geometric(1 / (1.5 + len(child) / 100)))] ^= 1
        return child

    def transfer(self, genome: Genome, earlier: Kind) -> Genome:
        assert isinstance(earlier, Recurrent)
        if earlier.bit_count() != self.bit_count():
            raise ValueError("its network has another number of neurons or another encoding")
        return genome

    def _exists(self) -> Flags:
        posts = np.arange(self.neurons()) >= (0 if self.into_inputs else len(self.inputs))
        return np.repeat(posts, self.neurons())

    def _codes(self, genomes: Genomes) -> tuple[Floats, Indices]:
        """Each synapse's sign, and its other four bits as a number."""
        genes = genomes.reshape(len(genomes), -1, GENE_BITS)
        signs, codes = 2.0 * genes[..., 0] - 1, genes[..., 1:] @ np.array([8, 4, 2, 1])
        count, exists = self.neurons(), self._exists()
        if self.encoding == "node":
            return np.tile(signs, count) * exists, np.repeat(codes, count, axis=1) * exists
        gene = np.maximum(np.cumsum(exists) - 1, 0)
        return signs[:, gene] * exists, codes[:, gene] * exists

    def synapses(self, genomes: Genomes, trials: Sequence[Trial]) -> "Synapses":
        """The state in which each genome begins its own trial."""
        raise NotImplementedError

    def _jitters(self, trials: Sequence[Trial]) -> Iterator[Floats] | None:
        return None

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        return self.build_paired(np.repeat(genomes, len(trials), axis=0), list(trials) * len(genomes), chip)

    def build_paired(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_runtime.controllers.hebbian import HebbianNets

        return HebbianNets(self.synapses(genomes, trials), len(self.outputs), self._jitters(trials))


class Plastic(Recurrent, frozen=True, tag="plastic"):
    """A gene is a sign, a rule and a rate. Weights are random at birth."""

    encoding: Literal["node", "synapse"] = "node"
    frozen: bool = False
    """Keep the starting weights, to show what learning does."""

    def learns(self) -> bool:
        return True

    def synapses(self, genomes: Genomes, trials: Sequence[Trial]) -> "Synapses":
        from evotick_runtime.controllers.hebbian import Synapses

        signs, codes = self._codes(genomes)
        births = {trial: trial.stream(Use.CONTROLLER).random(signs.shape[1]) for trial in set(trials)}
        weights = START_WEIGHT * np.array([births[trial] for trial in trials]) * self._exists()
        return Synapses(weights, signs, (codes >> 2).astype(np.float64), RATES[codes & 3] * (not self.frozen))

    def traits(self, ranked: Genomes) -> dict[str, float]:
        """How often each rule governs the motor neurons' synapses."""
        from evotick_runtime.controllers.hebbian import RULES

        rules = self._codes(ranked)[1][:, -len(self.outputs) * self.neurons() :] >> 2
        return {f"rule_{name}": float(np.mean(rules == code)) for code, name in enumerate(RULES)}


class Fixed(Recurrent, frozen=True, tag="fixed"):
    """A gene is a sign and one of sixteen strengths."""

    noise: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """On each step, every weight is off by up to this much either way."""

    def synapses(self, genomes: Genomes, trials: Sequence[Trial]) -> "Synapses":
        from evotick_runtime.controllers.hebbian import Synapses

        signs, codes = self._codes(genomes)
        return Synapses(codes / 15, signs, np.zeros_like(signs), np.zeros_like(signs))

    def _jitters(self, trials: Sequence[Trial]) -> Iterator[Floats] | None:
        distinct = {trial: place for place, trial in enumerate(dict.fromkeys(trials))}
        places = np.array([distinct[trial] for trial in trials])
        draws = Noise(list(distinct), Use.CONTROLLER, self.neurons() ** 2, 2 * self.noise, uniform=True)
        return map(partial(_jitter, places, self.noise), draws) if self.noise else None


def _jitter(places: Indices, size: float, draw: Floats) -> Floats:
    from evotick_runtime.controllers.neurons import by_lane

    return by_lane(draw[places] - size)

"""Networks whose evolved Hebbian rules are gated by a neuromodulator."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.kinds.networks import Network
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

if TYPE_CHECKING:
    from evotick_runtime.controllers.modulated import Genes

_TERMS = "ABCD"
_RATE_PER_S, _FIRST_RATE = 5.0, -1.0


class Modulated(Network, frozen=True, tag="modulated"):
    """Each synapse has a birth weight and a rate, each neuron a rule, and each modulating input a weight.

    A synapse whose rate is negative does not learn.
    """

    modulated_by: tuple[str, ...] = ()
    """The inputs that reach the modulatory neuron; by default, all."""
    frozen: bool = False
    """Keep the birth weights, to show what learning does."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.modulated_by if name not in self.inputs]:
            raise ValueError(f"modulated_by names {unknown[0]!r}, which is not one of the inputs")
        super().__post_init__()

    def learns(self) -> bool:
        return True

    def gene_count(self) -> int:
        return sum(self._gene_counts())

    def gene_names(self) -> list[tuple[str, str]]:
        layers = list(pairwise(self._neuron_names()))
        synapses = [(neuron, source) for below, above in layers for neuron in above for source in (*below, "bias")]
        rules = [(neuron, f"rule {term}") for _, above in layers for neuron in above for term in _TERMS]
        rates = [(neuron, f"rate of {source}") for neuron, source in synapses]
        return [*synapses, *rates, *rules, *(("modulator", self.inputs[place]) for place in self._modulating())]

    def initial(self, stream: np.random.Generator) -> Genome:
        """Few synapses learn at first, or that would drown the birth weights before selection could see them."""
        genome, synapses = super().initial(stream), self._gene_counts()[0]
        genome[synapses : 2 * synapses] += _FIRST_RATE
        return self.from_floats(genome)

    def genes(self, genomes: Genomes) -> "Genes":
        from evotick_runtime.controllers.modulated import Genes

        weights, rates, rules, modulating = np.split(genomes, np.cumsum(self._gene_counts()[:-1]), axis=1)
        modulator = np.zeros((len(genomes), len(self.inputs)))
        modulator[:, self._modulating()] = modulating
        return Genes(weights, _RATE_PER_S * np.maximum(rates, 0) * (not self.frozen), rules, modulator)

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        from evotick_runtime.controllers.modulated import ModulatedNets

        return ModulatedNets(self.layer_sizes(), self.genes(np.repeat(genomes, len(trials), axis=0)))

    def _modulating(self) -> list[int]:
        return [place for place, name in enumerate(self.inputs) if name in (self.modulated_by or self.inputs)]

    def _gene_counts(self) -> tuple[int, int, int, int]:
        sizes = self.layer_sizes()
        synapses = sum((below + 1) * above for below, above in pairwise(sizes))
        return synapses, synapses, len(_TERMS) * sum(sizes[1:]), len(self._modulating())

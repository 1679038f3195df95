"""Feed-forward tanh networks whose Hebbian rules act only as far as a neuromodulator lets them."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import Lanes, broadcast, lane_rows, load, maximum, minimum, store
from evotick_runtime.controllers.batch import LearningNets
from evotick_runtime.controllers.neurons import by_lane, copy_in, copy_out, tanh

MAX_WEIGHT = 5.0
RULE_TERMS = 4


class Genes(NamedTuple):
    """Each array has a row for each robot. Synapses go neuron by neuron, and each neuron's last is its bias."""

    weights: Floats
    """At birth."""
    rates: Floats
    """Each synapse's, per second."""
    rules: Floats
    """Each neuron's A, B, C and D. With input x and output y, a weight changes by m * rate * (Axy + Bx + Cy + D)."""
    modulator: Floats
    """The weight of each input into the neuron whose output is m."""


class ModulatedNets(LearningNets):
    """After Soltoggio et al. (2008), "Evolutionary advantages of neuromodulated plasticity"."""

    def __init__(self, layer_sizes: Sequence[int], genes: Genes) -> None:
        self.weights, self._rates, self._rules, self._modulators = map(by_lane, genes)
        self.activity, self.learning = lane_rows(len(self.weights), 0), True
        self._sizes, self._outputs = np.array(layer_sizes), lane_rows(sum(layer_sizes))
        self._commands = np.zeros((layer_sizes[-1], len(genes.weights)))
        starts = list(accumulate(layer_sizes, initial=0))
        layers = pairwise(range(*ends) for ends in pairwise(starts))
        # A bias is shown as the weight from one more neuron.
        self._names = [f"w_{post}_{pre}" for below, above in layers for post in above for pre in (*below, starts[-1])]

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        synapses = self.weights, self._rates, self._rules, self._modulators
        _act(self._sizes, *synapses, self._outputs, self._commands, senses, dt_s * self.learning)
        return self._commands

    def inspect(self) -> Mapping[str, float]:
        return dict(zip(self._names, self.weights[0, :, 0].tolist(), strict=True))


@inlined
def _learn(weights: Floats, rates: Floats, synapse: int, change: Lanes) -> None:
    learned = load(weights, synapse) + load(rates, synapse) * change
    store(weights, synapse, minimum(maximum(learned, -MAX_WEIGHT), MAX_WEIGHT))


@kernel
def _act(
    sizes: Indices,
    weights: Floats,
    rates: Floats,
    rules: Floats,
    modulators: Floats,
    outputs: Floats,
    commands: Floats,
    senses: Floats,
    learning_s: float,
) -> None:
    for block in range(len(weights)):
        copy_in(senses, block, outputs)
        own, own_rates, own_rules = weights[block], rates[block], rules[block]
        total = broadcast(0.0)
        for source in range(sizes[0]):
            total += load(modulators[block], source) * load(outputs, source)
        gate, synapse, below = learning_s * tanh(total), 0, 0
        for layer in range(1, len(sizes)):
            first, fan_in = below + sizes[layer - 1], sizes[layer - 1]
            for neuron in range(first, first + sizes[layer]):
                total = load(own, synapse + fan_in)
                for source in range(fan_in):
                    total += load(own, synapse + source) * load(outputs, below + source)
                y, rule = tanh(total), (neuron - sizes[0]) * RULE_TERMS
                store(outputs, neuron, y)
                slope = gate * (load(own_rules, rule) * y + load(own_rules, rule + 1))
                level = gate * (load(own_rules, rule + 2) * y + load(own_rules, rule + 3))
                for source in range(fan_in):
                    _learn(own, own_rates, synapse + source, slope * load(outputs, below + source) + level)
                _learn(own, own_rates, synapse + fan_in, slope + level)
                synapse += fan_in + 1
            below = first
        copy_out(outputs[below:], block, commands)

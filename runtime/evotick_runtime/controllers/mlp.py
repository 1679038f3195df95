"""Feed-forward tanh networks."""

from collections.abc import Sequence

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import lane_rows, load, store
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.neurons import copy_in, copy_out, genes_by_lane, tanh


class Mlps(BatchController):
    """A genome lists each neuron in turn, layer by layer: its incoming weights, then its bias."""

    def __init__(self, layer_sizes: Sequence[int], genomes: Floats, trials: int) -> None:
        self._commands = np.zeros((layer_sizes[-1], len(genomes) * trials))
        activity = lane_rows(sum(layer_sizes))
        self._arguments = (np.array(layer_sizes), genes_by_lane(genomes, trials), activity, self._commands)

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        _act(*self._arguments, senses)
        return self._commands


@kernel
def _act(sizes: Indices, genes: Floats, activity: Floats, commands: Floats, senses: Floats) -> None:
    for block in range(len(genes)):
        copy_in(senses, block, activity)
        own, gene, below = genes[block], 0, 0
        for layer in range(1, len(sizes)):
            first, fan_in = below + sizes[layer - 1], sizes[layer - 1]
            for neuron in range(first, first + sizes[layer]):
                total = load(own, gene + fan_in)
                for source in range(fan_in):
                    total += load(own, gene + source) * load(activity, below + source)
                store(activity, neuron, total)
                gene += fan_in + 1
            for neuron in range(first, first + sizes[layer]):
                store(activity, neuron, tanh(load(activity, neuron)))
            below = first
        copy_out(activity[below:], block, commands)

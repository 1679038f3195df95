"""A kind of controller in plain NumPy: each wheel is a weighted sum of the senses."""

import numpy as np

from evotick import BatchController, Network


class Reflexes(BatchController):
    def __init__(self, weights):
        self.weights = weights

    def act(self, senses, dt_s, active):
        return np.ascontiguousarray(1 + np.einsum("rws,sr->wr", self.weights, senses))


class Reflex(Network, frozen=True, tag="reflex"):
    def gene_count(self):
        return len(self.outputs) * len(self.inputs)

    def build(self, genomes, trials, chip):
        return Reflexes(np.repeat(genomes, len(trials), axis=0).reshape(-1, len(self.outputs), len(self.inputs)))

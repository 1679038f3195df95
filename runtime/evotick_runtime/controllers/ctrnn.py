"""Continuous-time recurrent networks (Garvie et al., Eq. 9 and 10), integrated by forward Euler."""

import math
from collections.abc import Sequence

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import lane_rows, load, store
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.neurons import copy_in, copy_out, genes_by_lane, tanh

_MAX_EULER_STEP_S = 0.05
INPUT_GAIN = 5.0
"""Senses arrive as they do at the chip, from 0 to 5."""


def euler_steps(dt_s: float) -> int:
    return max(math.ceil(dt_s / _MAX_EULER_STEP_S - 1e-9), 1)


class Ctrnns(BatchController):
    """A genome lists each neuron in turn: bias, time constant, then its outgoing weights.

    `targets[neuron]` is the first and past-the-last neuron that those weights reach. The first
    neurons take the senses, and the last give the commands.
    """

    def __init__(self, targets: Sequence[tuple[int, int]], commands: int, genomes: Floats, trials: int) -> None:
        genes = genes_by_lane(genomes, trials)
        self._commands = np.zeros((commands, len(genomes) * trials))
        states, scratch = lane_rows(len(genes), len(targets)), lane_rows(3, len(targets))
        self._arguments = (np.array(targets), genes, states, scratch, self._commands)

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        steps = euler_steps(dt_s)
        _act(*self._arguments, senses, steps, dt_s / steps)
        return self._commands


@inlined
def _fire(targets: Indices, genes: Floats, state: Floats, signed: Floats) -> None:
    """Write twice each neuron's logistic output, less one."""
    gene = 0
    for neuron in range(len(targets)):
        store(signed, neuron, tanh(0.5 * (load(state, neuron) + load(genes, gene))))
        gene += 2 + targets[neuron, 1] - targets[neuron, 0]


@inlined
def _integrate(targets: Indices, genes: Floats, state: Floats, signed: Floats, inflow: Floats, step_s: float) -> None:
    gene = 0
    for neuron in range(len(targets)):
        output = 0.5 + 0.5 * load(signed, neuron)
        gene += 2
        for target in range(targets[neuron, 0], targets[neuron, 1]):
            store(inflow, target, load(inflow, target) + load(genes, gene) * output)
            gene += 1
    gene = 0
    for neuron in range(len(targets)):
        level = load(state, neuron)
        store(state, neuron, level + (load(inflow, neuron) - level) * step_s / load(genes, gene + 1))
        gene += 2 + targets[neuron, 1] - targets[neuron, 0]


@kernel
def _act(
    targets: Indices,
    genes: Floats,
    states: Floats,
    scratch: Floats,
    commands: Floats,
    senses: Floats,
    steps: int,
    step_s: float,
) -> None:
    signed, inflow, sensed = scratch[0], scratch[1], scratch[2]
    for block in range(len(genes)):
        copy_in(senses, block, sensed)
        _fire(targets, genes[block], states[block], signed)
        for _ in range(steps):
            for neuron in range(len(targets)):
                store(inflow, neuron, INPUT_GAIN * load(sensed, neuron))
            _integrate(targets, genes[block], states[block], signed, inflow, step_s)
            _fire(targets, genes[block], states[block], signed)
        copy_out(signed[len(targets) - len(commands) :], block, commands)

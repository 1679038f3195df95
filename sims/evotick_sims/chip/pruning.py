"""Follow a circuit's connections: the part that can affect given pins, and which nodes are one net."""

from collections.abc import Sequence

import numpy as np

from evotick_runtime.arrays import Flags, Indices
from evotick_runtime.compile.kernels import kernel
from evotick_sims.chip.genome import CELL_POLARITY, GND, NODE_COUNT, OPEN, PIN_NODES, VDD, Circuit


def live_part(circuit: Circuit, observed_pins: Sequence[int], as_transistors: bool = True) -> tuple[Circuit, Flags]:
    """Return the live circuit, and a flag for each node that is in it."""
    gate, source, drain = circuit.terminals.T
    held_off = gate == np.where(CELL_POLARITY[circuit.cells] > 0, GND, VDD)
    conducts = (~held_off & (source != drain)) | (not as_transistors)
    live = np.zeros(OPEN, np.bool_)
    live[PIN_NODES[list(observed_pins)]] = True
    _flood(live, circuit.switches, circuit.terminals[conducts])
    return circuit.only(live[circuit.switches[:, 0]], conducts & (live[source] | live[drain])), live


@kernel
def _flood(live: Flags, switches: Indices, terminals: Indices) -> None:
    """Influence crosses switches and channels both ways, gates one way, and rails not at all."""
    grew, backwards = True, False
    while grew:
        grew, backwards = False, not backwards
        for count in range(len(switches)):
            switch = len(switches) - 1 - count if backwards else count
            a, b = switches[switch, 0], switches[switch, 1]
            if live[a] != live[b]:
                live[a] = live[b] = grew = True
        for transistor in range(len(terminals)):
            if live[terminals[transistor, 1]] or live[terminals[transistor, 2]]:
                for terminal in range(3):
                    node = terminals[transistor, terminal]
                    if node < GND and not live[node]:
                        live[node] = grew = True


def nets_of(circuit: Circuit) -> Indices:
    """For each node, the lowest one that closed switches join it to."""
    nets = np.arange(NODE_COUNT)
    _merge(nets, circuit.switches)
    return nets


@kernel
def _merge(nets: Indices, switches: Indices) -> None:
    for switch in range(len(switches)):
        a, b = switches[switch, 0], switches[switch, 1]
        while nets[a] != a:
            a = nets[a]
        while nets[b] != b:
            b = nets[b]
        nets[max(a, b)] = min(a, b)
    for node in range(len(nets)):
        nets[node] = nets[nets[node]]

"""A configuration as nets and transistors, with a router that lays new wires through free nodes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np

from evotick_runtime.arrays import Flags, Indices
from evotick_runtime.chip import Wiring
from evotick_runtime.compile.kernels import kernel
from evotick_sims.chip.genome import (
    CELL_BITS,
    CELL_COUNT,
    CELL_NODES,
    CELL_POLARITY,
    GND,
    NODE_COUNT,
    OPEN,
    PIN_NODES,
    SWITCH_BITS,
    SWITCH_NODES,
    VDD,
    Bits,
    decode,
    set_terminals,
)
from evotick_sims.chip.pruning import live_part

FREE, NEW_NET = -1, -2
_UNREACHED = 10_000
_PLACING_SCATTER = 2.0


class NoRoom(Exception):
    """A wire or a transistor cannot be fitted in."""


class Router:
    """A net is known by one of its nodes. The rails are nets too, and reach every cell."""

    def __init__(self, bits: Bits, wiring: Wiring, cell_count: int) -> None:
        self.bits = bits.copy()
        self.fields = self.bits.reshape(CELL_COUNT, CELL_BITS)
        self.fields[cell_count:] = 0
        self._wiring, self._links, self._cell_count = wiring, _links(cell_count), cell_count
        self._pin_nodes = PIN_NODES[[*wiring.input_pins, *wiring.output_pins]]
        self._survey()

    def _survey(self) -> None:
        self.circuit = decode(self.bits)
        self.net = np.arange(OPEN)
        used = np.zeros(OPEN, np.bool_)
        used[self.circuit.switches] = used[self.circuit.terminals] = used[self._pin_nodes] = used[GND:] = True
        _label(self.net, self.circuit.switches)
        self.net[~used] = FREE
        pin_nets = self.net[self._pin_nodes].tolist()
        self.inputs, self.outputs = (pin_nets[: len(self._wiring.input_pins)], pin_nets[len(self._wiring.input_pins) :])
        self.inner = sorted(set(self.net[self.circuit.terminals[:, 1:]].ravel().tolist()) - {*pin_nets, GND, VDD})

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        bits, net, circuit = self.bits.copy(), self.net.copy(), self.circuit
        try:
            yield
        except NoRoom:
            self.bits[:], self.net, self.circuit = bits, net, circuit
            raise

    def add(self, polarity: int, nets: Sequence[int], stream: np.random.Generator) -> tuple[int, list[int]]:
        """Place a transistor near its gate's, source's and drain's nets. Return its cell and those nets."""
        cost = _PLACING_SCATTER * stream.random(CELL_COUNT)
        for net in {*nets} - {GND, VDD, NEW_NET}:
            cost += self._distances(net)[0][CELL_NODES].min(axis=1)
        cost[self.circuit.cells] = cost[polarity != CELL_POLARITY] = cost[self._cell_count :] = _UNREACHED
        cell = int(cost.argmin())
        if cost[cell] >= _UNREACHED:
            raise NoRoom
        reached = {net: self._reach(net, cell) for net in sorted({*nets}, reverse=True)}
        set_terminals(self.fields, cell, [reached[net] for net in nets])
        self.circuit = self.circuit._replace(cells=np.append(self.circuit.cells, cell))
        return cell, [int(self.net[reached[net]]) for net in nets]

    def remove(self, cell: int) -> None:
        """Take a transistor out, and with it all that can no longer matter."""
        set_terminals(self.fields, cell, [OPEN] * 3)
        circuit = decode(self.bits)
        live = live_part(circuit, self._wiring.output_pins)[0]
        for dead in np.setdiff1d(circuit.cells, live.cells):
            set_terminals(self.fields, dead, [OPEN] * 3)
        anchored = np.zeros(OPEN, np.bool_)
        anchored[live.terminals] = anchored[self._pin_nodes] = True
        cells, places = np.nonzero(self.fields[:, SWITCH_BITS])
        kept = np.ones(len(cells), np.bool_)
        _trim(kept, SWITCH_NODES[cells, places], anchored, np.zeros(NODE_COUNT, np.int64))
        self.fields[cells, np.array(SWITCH_BITS)[places]] = kept
        self._survey()

    def _distances(self, net: int) -> Indices:
        """For each node, the switches that it takes to reach it; and the node and the bit that it is reached by."""
        owners = self.net.copy()
        # A pin has only one cell, so the way across that cell is kept for it.
        ways_out = self._links[self._pin_nodes, 0, 0]
        owners[ways_out[(owners[ways_out] == FREE) & (self.net[self._pin_nodes] != net)]] = NEW_NET
        found = np.full((4, NODE_COUNT), _UNREACHED)
        _search(self._links, owners, net, found)
        return found

    def _reach(self, net: int, cell: int) -> int:
        """Extend a net to one of a cell's nodes, and return that node."""
        if net in (GND, VDD):
            return net
        ports = CELL_NODES[cell]
        if net == NEW_NET:
            free = ports[self.net[ports] == FREE]
            if not len(free):
                raise NoRoom
            self.net[free[0]] = free[0]
            return int(free[0])
        distance, previous, bit, _ = self._distances(net)
        node = port = int(ports[distance[ports].argmin()])
        if distance[port] == _UNREACHED:
            raise NoRoom
        while distance[node]:
            self.net[node], self.bits[bit[node]], node = net, 1, previous[node]
        return port


@cache
def _links(cell_count: int) -> Indices:
    """For each node, up to six neighbours, each with the bit of the switch to it. Straight on comes first."""
    links, counts = np.full((NODE_COUNT, 6, 2), FREE), np.zeros(NODE_COUNT, np.int64)
    for place in (0, 3, 1, 2, 4, 5):
        for cell in range(cell_count):
            for node, other in (SWITCH_NODES[cell, place], SWITCH_NODES[cell, place, ::-1]):
                links[node, counts[node]] = other, cell * CELL_BITS + SWITCH_BITS[place]
                counts[node] += 1
    return links


@kernel
def _label(net: Indices, switches: Indices) -> None:
    for switch in range(len(switches)):
        a, b = switches[switch, 0], switches[switch, 1]
        while net[a] != a:
            a = net[a]
        while net[b] != b:
            b = net[b]
        net[max(a, b)] = min(a, b)
    for node in range(len(net)):
        net[node] = net[net[node]]


@kernel
def _search(links: Indices, owners: Indices, net: int, found: Indices) -> None:
    distance, previous, bit, queue, head, tail = found[0], found[1], found[2], found[3], 0, 0
    for node in range(NODE_COUNT):
        if owners[node] == net:
            distance[node], queue[tail], tail = 0, node, tail + 1
    while head < tail:
        node, head = queue[head], head + 1
        for link in range(links.shape[1]):
            other = links[node, link, 0]
            if other != FREE and owners[other] == FREE and distance[other] == _UNREACHED:
                distance[other], previous[other], bit[other] = distance[node] + 1, node, links[node, link, 1]
                queue[tail], tail = other, tail + 1


@kernel
def _trim(kept: Flags, switches: Indices, anchored: Flags, degree: Indices) -> None:
    """Open the switches that lead nowhere."""
    for switch in range(len(switches)):
        for end in range(2):
            degree[switches[switch, end]] += 1
    trimmed = True
    while trimmed:
        trimmed = False
        for switch in range(len(switches)):
            a, b = switches[switch, 0], switches[switch, 1]
            if kept[switch] and ((degree[a] == 1 and not anchored[a]) or (degree[b] == 1 and not anchored[b])):
                kept[switch], trimmed = False, True
                degree[a] -= 1
                degree[b] -= 1

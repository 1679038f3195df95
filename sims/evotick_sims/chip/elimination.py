"""Gaussian elimination on a circuit's graph, by minimum degree."""

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_sims.chip.genome import NODE_COUNT


class Mesh:
    """Nodes joined by conductances. An eliminated node keeps the neighbours that it last had."""

    def __init__(self, links: Indices, link_siemens: float, shunt_siemens: Floats) -> None:
        self.degree = np.zeros(NODE_COUNT, np.int64)
        self.neighbours = np.empty((NODE_COUNT, NODE_COUNT), np.uint16)
        self.siemens = np.empty((NODE_COUNT, NODE_COUNT))
        self.shunts = shunt_siemens
        """Shape (2, nodes): the whole conductance to ground, and the capacitor's part of it."""
        self.connect(links, link_siemens)

    def connect(self, links: Indices, link_siemens: float) -> None:
        _connect(self.degree, self.neighbours, self.siemens, np.ascontiguousarray(links), link_siemens)

    def eliminate(self, wanted: Flags, max_degree: int) -> Indices:
        """Star-mesh away the wanted nodes, cheapest first, up to a degree. Return their order."""
        order = np.flatnonzero(wanted)
        count = _eliminate(self.degree, self.neighbours, self.siemens, self.shunts, order, max_degree)
        return order[:count]

    def links_from(self, nodes: Indices) -> tuple[Indices, Indices, Floats]:
        """Return each link's own node, its far node and its conductance, node by node."""
        degree = self.degree[nodes]
        own = np.repeat(nodes, degree)
        place = np.arange(len(own)) - np.repeat(np.cumsum(degree) - degree, degree)
        return own, self.neighbours[own, place].astype(np.int64), self.siemens[own, place]


@inlined
def _place_of(degree: Indices, neighbours: NDArray[np.uint16], node: int, other: int) -> int:
    place = 0
    while place < degree[node] and neighbours[node, place] != other:
        place += 1
    return place


@inlined
def _add(degree: Indices, neighbours: NDArray[np.uint16], siemens: Floats, a: int, b: int, g: float) -> None:
    place = _place_of(degree, neighbours, a, b)
    if place == degree[a]:
        degree[a] += 1
        neighbours[a, place], siemens[a, place] = b, 0.0
    siemens[a, place] += g


@kernel
def _connect(degree: Indices, neighbours: NDArray[np.uint16], siemens: Floats, links: Indices, g: float) -> None:
    for link in range(len(links)):
        for end in range(2):
            _add(degree, neighbours, siemens, links[link, end], links[link, 1 - end], g)


@inlined
def _star_to_mesh(degree: Indices, neighbours: NDArray[np.uint16], siemens: Floats, shunts: Floats, star: int) -> None:
    total = shunts[0, star]
    for arm in range(degree[star]):
        total += siemens[star, arm]
    for arm in range(degree[star]):
        node, share = int(neighbours[star, arm]), siemens[star, arm] / total
        shunts[0, node] += share * shunts[0, star]
        shunts[1, node] += share * shunts[1, star]
        place, last = _place_of(degree, neighbours, node, star), degree[node] - 1
        neighbours[node, place], siemens[node, place] = neighbours[node, last], siemens[node, last]
        degree[node] = last
        for other in range(degree[star]):
            if other != arm:
                _add(degree, neighbours, siemens, node, neighbours[star, other], share * siemens[star, other])


@kernel
def _eliminate(
    degree: Indices, neighbours: NDArray[np.uint16], siemens: Floats, shunts: Floats, order: Indices, max_degree: int
) -> int:
    done = 0
    while done < len(order):
        lowest = NODE_COUNT
        for place in range(done, len(order)):
            lowest = min(lowest, degree[order[place]])
        if lowest > max_degree:
            break
        for place in range(done, len(order)):
            node = order[place]
            if degree[node] <= lowest:
                order[place], order[done] = order[done], node
                _star_to_mesh(degree, neighbours, siemens, shunts, node)
                done += 1
    return done

"""The linear part of a circuit: as it is, or with the nodes that only switches touch taken out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_sims.chip.elimination import Mesh
from evotick_sims.chip.genome import GND, NODE_COUNT, PIN_NODES, VDD, Circuit
from evotick_sims.chip.settings import ChipSettings

_NAMES = {GND: "0", VDD: "vdd"} | {int(node): f"pin{pin}" for pin, node in enumerate(PIN_NODES)}


class Resistors(NamedTuple):
    nodes: Indices
    leaks_ohm: Floats
    farads: Floats
    links: Indices
    """The two nodes of each resistor."""
    links_ohm: Floats


def node_name(node: int) -> str:
    return _NAMES.get(int(node), f"n{node}")


def resistors_of(circuit: Circuit, pins: Sequence[int], settings: ChipSettings, reduced: bool) -> Resistors:
    """Star-mesh reduction keeps the pins and the transistors' terminals."""
    kept, used = np.zeros((2, VDD + 1), np.bool_)
    kept[circuit.terminals] = kept[PIN_NODES[list(pins)]] = used[circuit.switches] = True
    kept |= used & (not reduced)
    shunts = np.full((2, NODE_COUNT), settings.node_farad / settings.step_s)
    shunts[0] += 1 / settings.leak_ohm
    mesh = Mesh(circuit.switches, 1 / settings.switch_ohm, shunts)
    mesh.eliminate((used & ~kept)[:NODE_COUNT], NODE_COUNT)
    nodes = np.flatnonzero(kept[:NODE_COUNT])
    own, far, siemens = mesh.links_from(nodes)
    whole, charge = mesh.shunts[:, nodes]
    links = np.column_stack([own, far])[own < far]
    return Resistors(nodes, 1 / (whole - charge), charge * settings.step_s, links, 1 / siemens[own < far])

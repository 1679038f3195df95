"""Turn a circuit into the index tables that the solver follows on every step.

Nodes that only switches touch are eliminated here, once. The rest are numbered in pivot order,
followed by ground and the supply. The matrix is stored as rows of a table: the diagonal, the
entries below it column by column, their mirror images above it, and one row for rail entries.

A net that meets no transistor but at a gate depends on no other. Such nodes come first, as the matrix's linear part,
which is solved once a step. They would otherwise join all the nets that they gate, and fill the matrix.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_sims.chip.elimination import Mesh
from evotick_sims.chip.genome import CELL_POLARITY, GND, NODE_COUNT, OPEN, PIN_NODES, VDD, Circuit
from evotick_sims.chip.pruning import live_part, nets_of
from evotick_sims.chip.settings import ChipSettings

Rows = NDArray[np.uint16]

# Past this degree, eliminating a node early fills the matrix more than it saves.
_MAX_EARLY_DEGREE = 7

# Columns of Plan.devices.
POLARITY, GATE_RAIL_V, SOURCE_RAIL_V, DRAIN_RAIL_V, CELL, WIDTH_UM, LENGTH_UM = range(7)
# The matrix's parts, and the columns of Plan.parts.
LINEAR, NONLINEAR = range(2)
NODES, ENTRIES, FILLS = range(3)


class Plan(NamedTuple):
    """One circuit's tables; or, with a leading axis on each, several circuits' padded tables."""

    sizes: Indices
    """How many nodes, entries below the diagonal, and transistors."""
    parts: Indices
    """The first node, entry and product of each part of the matrix; and then the ends."""
    linear_siemens: Floats
    """The matrix without the transistors."""
    history_siemens: Floats
    """Each node's capacitance over the step."""
    column_sizes: Rows
    fill_rows: Rows
    """The matrix row that each product of the factorisation is subtracted from."""
    substitutions: Rows
    """(target node, matrix row, source node): forward for each entry, then backward."""
    terminals: Rows
    """Gate, source and drain node; then the source's and the drain's matrix rows for those three."""
    devices: Floats
    pin_nodes: Rows
    """The input pins' nodes, then the observed pins'. A pruned input drives ground's row."""
    nets: Indices
    """The net of each node."""


def make_plan(
    circuit: Circuit,
    input_pins: Sequence[int],
    observed_pins: Sequence[int],
    settings: ChipSettings,
    as_transistors: bool = True,
) -> tuple[Plan, Indices]:
    """Return the plan, and which of the chip's nodes each of its nodes is."""
    circuit, live = live_part(circuit, observed_pins, as_transistors)
    pin_nodes = PIN_NODES[[*input_pins, *observed_pins]]
    mesh = _resistor_mesh(circuit, input_pins, settings)
    early = live.copy()
    early[circuit.terminals] = early[pin_nodes] = False
    live[mesh.eliminate(early, _MAX_EARLY_DEGREE)] = False
    own, far, link_siemens = mesh.links_from(np.flatnonzero(live))
    shunt_siemens, history_siemens = mesh.shunts.copy()

    nets, is_nonlinear = nets_of(circuit), np.full(OPEN, not as_transistors)
    channels = circuit.terminals[:, 1:]
    is_nonlinear[nets[channels[channels < GND]]] = True
    is_nonlinear[:GND], is_nonlinear[GND:] = is_nonlinear[nets], False
    pairs = circuit.terminals[:, [[0, 1], [0, 2], [1, 2]]].reshape(-1, 2)
    if as_transistors:
        mesh.connect(pairs[is_nonlinear[pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])], 0.0)
    linear = mesh.eliminate(live & ~is_nonlinear, NODE_COUNT)
    nodes = np.concatenate([linear, mesh.eliminate(live & is_nonlinear, NODE_COUNT)])
    count = len(nodes)
    number = np.full(OPEN, count)
    number[nodes], number[VDD] = np.arange(count), count + 1
    column, row = number[np.array(mesh.links_from(nodes)[:2])]
    matrix_row = _matrix_rows(count, row, column)

    linear_siemens = np.zeros(count + 2 * len(row) + 1)
    linear_siemens[matrix_row[number[own], number[far]]] = -link_siemens
    linear_siemens[:count] = (shunt_siemens + np.bincount(own, link_siemens, NODE_COUNT))[nodes]
    column_sizes = mesh.degree[nodes].astype(np.uint16)
    parts = np.array([(len(own), own.sum(), own @ own) for own in map(mesh.degree.take, (nodes[:0], linear, nodes))])
    fill_rows = np.empty(parts[-1, FILLS], np.uint16)
    _list_fill(column_sizes, row, matrix_row, fill_rows)
    terminals = number[circuit.terminals]
    stamps = matrix_row[terminals[:, 1:, None], terminals[:, None, :]].reshape(-1, 6)
    plan = Plan(
        np.array([count, len(row), len(terminals)]),
        parts,
        linear_siemens,
        history_siemens[nodes],
        column_sizes,
        fill_rows,
        _substitutions(row, column, matrix_row),
        np.column_stack([terminals, stamps]).astype(np.uint16),
        _devices(circuit),
        number[pin_nodes].astype(np.uint16),
        nets[nodes],
    )
    return plan, nodes


def stack_plans(plans: Sequence[Plan]) -> Plan:
    def padded(tables: Sequence[NDArray[np.generic]]) -> NDArray[np.generic]:
        stack = np.zeros((len(tables), max(map(len, tables)), *tables[0].shape[1:]), tables[0].dtype)
        for layer, table in zip(stack, tables, strict=True):
            layer[: len(table)] = table
        return stack

    return Plan._make(padded(tables) for tables in zip(*plans, strict=True))


@inlined
def plan_of(p: Any, i: int) -> Plan:
    """One circuit's plan, from the fields of a stack."""
    return Plan(p[0][i], p[1][i], p[2][i], p[3][i], p[4][i], p[5][i], p[6][i], p[7][i], p[8][i], p[9][i], p[10][i])


def _resistor_mesh(circuit: Circuit, input_pins: Sequence[int], settings: ChipSettings) -> Mesh:
    shunts = np.full((2, NODE_COUNT), settings.node_farad / settings.step_s)
    shunts[0] += 1 / settings.leak_ohm
    shunts[0, PIN_NODES[list(input_pins)]] += 1 / settings.switch_ohm
    return Mesh(circuit.switches, 1 / settings.switch_ohm, shunts)


def _matrix_rows(count: int, row: Indices, column: Indices) -> Rows:
    """Where the entry for each pair of nodes is stored."""
    entries = len(row)
    table = np.full((count + 2, count + 2), count + 2 * entries, np.uint16)
    table[np.arange(count), np.arange(count)] = np.arange(count)
    table[row, column] = count + np.arange(entries)
    table[column, row] = count + entries + np.arange(entries)
    return table


def _substitutions(row: Indices, column: Indices, matrix_row: Rows) -> Rows:
    # Grouped by source, so that neighbouring steps do not wait for each other.
    backward = np.argsort(-row, kind="stable")
    target, source = np.concatenate([row, column[backward]]), np.concatenate([column, row[backward]])
    return np.column_stack([target, matrix_row[target, source], source]).astype(np.uint16)


def _devices(circuit: Circuit) -> Floats:
    rail_v = (circuit.terminals == VDD) * SUPPLY_V
    sizes = (circuit.cells, circuit.width_um, circuit.length_um)
    return np.column_stack([CELL_POLARITY[circuit.cells], rail_v, *sizes])


@kernel
def _list_fill(column_sizes: Rows, row: Indices, matrix_row: Rows, fill_rows: Rows) -> None:
    first = filled = 0
    for size in column_sizes:
        for below in range(first, first + size):
            for beside in range(first, first + size):
                fill_rows[filled] = matrix_row[row[below], row[beside]]
                filled += 1
        first += size

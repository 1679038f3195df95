"""Figures of a chip's circuit."""

from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection

from evotick.reports.figures.canvas import INK, PALE, new_axes, svg_of
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V, Wiring
from evotick_sims.chip.genome import (
    CELL_COUNT,
    CELL_NODES,
    CELL_POLARITY,
    GND,
    NODE_COUNT,
    PIN_NODES,
    SIDE,
    VDD,
    Circuit,
)
from evotick_sims.chip.resistors import Resistors, node_name

_NMOS, _PMOS, _PIN = "#2a72b5", "#d1603d", "#2d8a57"
_MAX_RESISTORS = 40


def _pin_names(wiring: Wiring) -> dict[int, str]:
    pins, names = (*wiring.input_pins, *wiring.output_pins), (*wiring.senses, *wiring.commands)
    return dict(zip(PIN_NODES[list(pins)].tolist(), names, strict=True))


def array_figure(circuit: Circuit, wiring: Wiring) -> str:
    centres = np.column_stack(np.divmod(np.arange(CELL_COUNT), SIDE)[::-1]) + 0.5
    places = np.zeros((NODE_COUNT, 2))
    places[CELL_NODES] = centres[:, None] + [(0, -0.5), (0.5, 0), (0, 0.5), (-0.5, 0)]
    axes = new_axes(size=(5.4, 5.4))
    axes.set(xlim=(-3, SIDE + 3), ylim=(SIDE + 3, -3), aspect="equal", position=(0, 0, 1, 1))
    axes.set_axis_off()
    axes.hlines(range(SIDE + 1), 0, SIDE, PALE, linewidth=0.8)
    axes.vlines(range(SIDE + 1), 0, SIDE, PALE, linewidth=0.8)
    axes.add_collection(LineCollection(list(places[circuit.switches]), color=INK, linewidth=0.9))
    for polarity, colour, name in ((1, _NMOS, "NMOS"), (-1, _PMOS, "PMOS")):
        own = CELL_POLARITY[circuit.cells] == polarity
        pairs = zip(circuit.cells[own], circuit.terminals[own], strict=True)
        leads = [(centres[cell], places[node]) for cell, nodes in pairs for node in nodes if node < GND]
        axes.add_collection(LineCollection(leads, color=colour, linewidth=1.2))
        axes.plot(*centres[circuit.cells[own]].T, "s", color=colour, zorder=3, label=name)
    for node, name in _pin_names(wiring).items():
        x, y = places[node]
        upright, end = y in (0, SIDE), x == 0 or y == SIDE
        style = {"rotation": 90 * upright, "rotation_mode": "anchor", "ha": "right" if end else "left", "va": "center"}
        axes.text(x, y, f" {name} ", color=_PIN, fontsize=7, fontdict=style)
    axes.legend(loc="upper left", frameon=False)
    return svg_of(axes)


def schematic_figure(circuit: Circuit, resistors: Resistors, wiring: Wiring) -> str:
    """Each node is a line across, and each part a column. A gate's lead is dashed."""
    strongest = np.argsort(resistors.links_ohm)[:_MAX_RESISTORS]
    nodes, names = [VDD, *resistors.nodes.tolist(), GND], _pin_names(wiring)
    rows, columns = {node: row for row, node in enumerate(nodes)}, len(circuit.cells) + len(strongest)
    left_out = len(resistors.links) - len(strongest)
    axes = new_axes(
        f"{left_out} weaker resistors are only in the netlist" * bool(left_out), size=(11, 2 + 0.2 * len(nodes))
    )
    axes.set(xlim=(-1, columns), ylim=(len(nodes), -1), position=(0.1, 0.25, 0.89, 0.74))
    axes.set_yticks(range(len(nodes)), [names.get(node, node_name(node)) for node in nodes], fontsize=8)
    axes.hlines(range(len(nodes)), -1, columns, "#c5ccd6", linewidth=0.8)
    labels = []
    for column, (cell, (gate, *channel), width_um, length_um) in enumerate(zip(*circuit[1:], strict=True)):
        colour, ends = _NMOS if CELL_POLARITY[cell] > 0 else _PMOS, [rows[node] for node in channel]
        axes.plot([column] * 2, ends, "o-", color=colour, linewidth=2.5, markersize=4)
        lead = [column - 0.35, column - 0.35, column], [rows[gate], *[sum(ends) / 2 + 0.25] * 2]
        axes.plot(*lead, "s--", color=colour, linewidth=0.9, markersize=3, markevery=[0])
        labels.append(f"{'N' if CELL_POLARITY[cell] > 0 else 'P'} {width_um:g}/{length_um:g}")
    for column, link in enumerate(strongest, len(circuit.cells)):
        axes.plot(
            [column] * 2, [rows[node] for node in resistors.links[link]], "o-", color=INK, linewidth=0.9, markersize=3
        )
        labels.append(f"{resistors.links_ohm[link] / 1000:.2g} k\N{OHM SIGN}")
    axes.set_xticks(range(columns), labels, rotation=90, fontsize=8)
    return svg_of(axes)


def response_figure(name: str, wiring: Wiring, outputs_v: Mapping[str, Floats]) -> str:
    """Each version's outputs, shape (steps, outputs), while one input rises."""
    axes = new_axes(f"{name}, V", "output, V", (5.4, 3.6))
    for (version, volts), style in zip(outputs_v.items(), ("-", "--"), strict=True):
        for place, command in enumerate(wiring.commands):
            ramp_v = np.linspace(0, SUPPLY_V, len(volts))
            axes.plot(ramp_v, volts[:, place], style, color=f"C{place}", label=f"{command}, {version}")
    axes.set_ylim(-0.1, SUPPLY_V + 0.1)
    axes.legend(frameon=False, fontsize=8)
    return svg_of(axes)

"""A circuit in which every input can raise or lower every output. It knows the pins, and nothing of any task.

Each output is an inverter of a summing net. An input draws current from that net through one transistor,
and feeds it through another and a current mirror, so the two sizes make a weight of either sign.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.circuit.router import NEW_NET, NoRoom, Router
from evotick_evolution.kinds.circuit.sizes import set_ratio
from evotick_runtime.chip import CONFIG_BITS, Wiring
from evotick_sims.chip.genome import CELL_NODES, CELL_POLARITY, GND, PIN_NODES, SIDE, SWITCH_BITS, VDD, Bits
from evotick_sims.chip.pruning import live_part

_NMOS, _PMOS = 1, -1
_WEST, _EAST, _WEST_TO_EAST = 3, 1, SWITCH_BITS[0]
_BUS_MARGIN = 2
_LAYOUTS, _ATTEMPTS, _MOST_INHERITED = 4, 3, 16
_SCATTER = 0.3
_INHERITED_SHARE = 0.25
"""At their full size, inherited transistors would overpower the layer's outputs."""


class _Device(NamedTuple):
    polarity: int
    gate: int
    source: int
    drain: int
    ratio: float


def has_room(wiring: Wiring, cell_count: int) -> bool:
    with suppress(NoRoom):
        return bool(_bused(wiring, cell_count))
    return False


def layered(earlier: Bits, wiring: Wiring, cell_count: int, stream: Generator) -> Bits:
    """The layer with random sizes; and beside it, as far as there is room, the transistors of an earlier circuit."""
    router = max(
        (_layer(wiring, cell_count, stream) for _ in range(_LAYOUTS)), key=lambda each: len(each.circuit.cells)
    )
    _inherit(router, Router(earlier, wiring, cell_count), wiring, stream)
    return router.bits


def _layer(wiring: Wiring, cell_count: int, stream: Generator) -> Router:
    """A few transistors may find no room."""
    router, buses = _bused(wiring, cell_count)
    stages = list(zip(router.outputs, buses[: len(router.outputs)], buses[len(router.outputs) :], strict=True))
    devices = [device for stage in stages for device in _amplifier(*stage)]
    devices += [_Device(_NMOS, net, GND, bus, 0.25) for net in sorted(router.inputs) for bus in buses]
    for device in devices:
        _place(router, device._replace(ratio=device.ratio * np.exp(stream.normal(0, _SCATTER))), stream)
    return router


def _amplifier(output: int, summing: int, mirrored: int) -> Iterator[_Device]:
    yield _Device(_PMOS, mirrored, VDD, mirrored, 8)
    yield _Device(_PMOS, mirrored, VDD, summing, 8)
    yield _Device(_PMOS, summing, VDD, output, 2)
    yield _Device(_NMOS, summing, GND, output, 0.6)
    yield _Device(_NMOS, output, GND, output, 0.13)  # It limits the gain, and still lets the output reach 0 V.
    yield _Device(_PMOS, GND, VDD, summing, 0.5)  # These two are the bias.
    yield _Device(_NMOS, VDD, GND, summing, 0.15)


def _bused(wiring: Wiring, cell_count: int) -> tuple[Router, list[int]]:
    """Two straight wires along rows for each output. Any other wire can cross them, so none walls a pin in."""
    bits, rows = np.zeros(CONFIG_BITS, np.uint8), np.arange(cell_count // SIDE)
    fields, nodes = bits.reshape(SIDE, SIDE, -1), CELL_NODES.reshape(SIDE, SIDE, -1)
    ends = np.stack([nodes[rows, 0, _WEST], nodes[rows, -1, _EAST]])
    for side, row in np.argwhere(np.isin(ends, PIN_NODES[list(wiring.output_pins)])):
        fields[row, slice(2 * _BUS_MARGIN, None) if side else slice(-2 * _BUS_MARGIN), _WEST_TO_EAST] = 1
    has_pin = np.isin(ends, PIN_NODES[[*wiring.input_pins, *wiring.output_pins]]).any(axis=0)
    chosen: list[int] = []
    for _ in range(2 * len(wiring.output_pins)):
        free = [row for row in rows[~has_pin].tolist() if row not in chosen]
        if not free:
            raise NoRoom
        # Near the middle, and not side by side.
        chosen.append(min(free, key=lambda row: abs(row - rows.mean()) + 4 * any(abs(row - c) < 3 for c in chosen)))
    fields[chosen, _BUS_MARGIN:-_BUS_MARGIN, _WEST_TO_EAST] = 1
    router = Router(bits, wiring, cell_count)
    return router, router.net[nodes[chosen, SIDE // 2, _EAST]].tolist()


def _place(router: Router, device: _Device, stream: Generator) -> list[int] | None:
    for _ in range(_ATTEMPTS):
        with suppress(NoRoom), router.undone_on_failure():
            cell, nets = router.add(device.polarity, device[1:4], stream)
            set_ratio(router.bits, cell, np.log(device.ratio))
            return nets
    return None


def _inherit(router: Router, earlier: Router, wiring: Wiring, stream: Generator) -> None:
    circuit = live_part(earlier.circuit, wiring.output_pins)[0]
    nets = dict(
        zip([GND, VDD, *earlier.inputs, *earlier.outputs], [GND, VDD, *router.inputs, *router.outputs], strict=True)
    )
    for index, cell in enumerate(circuit.cells[:_MOST_INHERITED]):
        old, ratio = earlier.net[circuit.terminals[index]].tolist(), circuit.width_um[index] / circuit.length_um[index]
        wanted = [nets.get(net, NEW_NET) for net in old]
        if len({net for net in old if net not in nets}) <= 1:  # The board opens one new net at a time.
            placed = _place(router, _Device._make([CELL_POLARITY[cell], *wanted, ratio * _INHERITED_SHARE]), stream)
            nets |= zip(old, placed or (), strict=False)

"""Random changes to a circuit, made on the chip's own bits. They know the pins, and nothing of any task.

Flipping bits at random joins most of the array into one net. These edits keep circuits small and their
nets apart, so that a change has a local effect and the circuit is quick to solve.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.circuit.router import NEW_NET, NoRoom, Router
from evotick_evolution.kinds.circuit.sizes import set_ratio
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import CONFIG_BITS, Wiring
from evotick_sims.chip.genome import CELL_POLARITY, GND, VDD, Bits

_MOST_FIRST_EDITS_AN_OUTPUT, _FIRST_DUPLICATES = 4, 0.8
_COMFORTABLE_TRANSISTORS = 30
_ANOTHER_EDIT, _BOTH_OUTPUTS = 0.3, 0.3
_LOG_RATIO_RANGE, _LOG_RATIO_STEP = (np.log(0.125), np.log(4.0)), 0.5
_LOAD_LOG_RATIO_RANGE = np.log(0.125), np.log(0.5)
_ATTEMPTS = 8


def random_circuit(wiring: Wiring, cell_count: int, stream: Generator) -> Bits:
    router, polarity = Router(np.zeros(CONFIG_BITS, np.uint8), wiring, cell_count), _pick((1, -1), stream)
    for output in range(len(router.outputs)):
        with suppress(NoRoom), router.undone_on_failure():
            _add_load(router, polarity, router.outputs[output], stream)
    bits = router.bits
    for _ in range(stream.integers(2, _MOST_FIRST_EDITS_AN_OUTPUT * len(wiring.output_pins) + 1)):
        with suppress(NoRoom):
            router = Router(bits, wiring, cell_count)
            (_duplicate if len(router.circuit.cells) and stream.random() < _FIRST_DUPLICATES else _add)(router, stream)
            bits = router.bits
    return bits


def edited(bits: Bits, wiring: Wiring, cell_count: int, stream: Generator) -> Bits | None:
    """Return a changed copy, or None if there is no room for a change."""
    child, wanted = None, stream.geometric(1 - _ANOTHER_EDIT)
    for _ in range(_ATTEMPTS):
        router = Router(bits if child is None else child, wiring, cell_count)
        edit = _EDITS[stream.choice(len(_EDITS), p=_chances(router))] if len(router.circuit.cells) else _add
        with suppress(NoRoom):
            edit(router, stream)
            child, wanted = router.bits, wanted - 1
        if not wanted:
            break
    return child


def _pick(choices: Sequence[int], stream: Generator) -> int:
    return choices[int(stream.integers(len(choices)))]


def _place(router: Router, polarity: int, nets: Sequence[int], stream: Generator) -> list[int]:
    cell, placed_nets = router.add(polarity, nets, stream)
    set_ratio(router.bits, cell, stream.uniform(*_LOG_RATIO_RANGE))
    return placed_nets


def _signal(router: Router, stream: Generator) -> int:
    return _pick(router.inputs if stream.random() < 0.75 else router.inner + router.outputs, stream)


def _device(router: Router, stream: Generator) -> tuple[int, int, int]:
    """A polarity, gate and source."""
    polarity, signal, role = _pick((1, -1), stream), _signal(router, stream), stream.random()
    own_rail, far_rail = (GND, VDD) if polarity > 0 else (VDD, GND)
    if role < 0.15:
        return polarity, far_rail, own_rail  # A load.
    if role < 0.32:
        return polarity, far_rail, signal  # A resistor from a signal.
    if role < 0.4:
        return polarity, _signal(router, stream), signal  # One signal passes another.
    return polarity, signal, own_rail if role < 0.7 else far_rail  # An inverter, or a follower.


def _add(router: Router, stream: Generator) -> None:
    polarity, gate, source = _device(router, stream)
    drain = _pick(router.outputs * 2 + router.inner, stream)
    drains = router.outputs if drain in router.outputs and stream.random() < _BOTH_OUTPUTS else [drain]
    for each in drains:
        if each == source:
            raise NoRoom
        _place(router, polarity, (gate, source, each), stream)


def _add_load(router: Router, polarity: int, net: int, stream: Generator) -> None:
    """A weak pull to one rail. Without one a net floats, and does something else on every die."""
    cell, _ = router.add(polarity, (VDD, GND, net) if polarity > 0 else (GND, VDD, net), stream)
    set_ratio(router.bits, cell, stream.uniform(*_LOAD_LOG_RATIO_RANGE))


def _add_pair(router: Router, stream: Generator) -> None:
    """Two that pull opposite ways, which leaves the drain nearer to where it was."""
    gate, drain = _signal(router, stream), _pick(router.outputs * 2 + router.inner, stream)
    _place(router, 1, (gate, GND, drain), stream)
    _place(router, -1, (_pick((gate, GND), stream), VDD, drain), stream)


def _add_stage(router: Router, stream: Generator) -> None:
    """A new inner net, pulled up and down, which gates a transistor to an old one."""
    polarity, signal = _pick((1, -1), stream), _signal(router, stream)
    drain = _pick(router.outputs * 2 + router.inner, stream)
    inner = _place(router, polarity, (NEW_NET, _pick((GND, VDD), stream), drain), stream)[0]
    _place(router, 1, (_pick((signal, signal, VDD), stream), GND, inner), stream)
    _place(router, -1, (_pick((signal, GND, _signal(router, stream)), stream), VDD, inner), stream)


def _resize(router: Router, stream: Generator) -> None:
    circuit = router.circuit
    for index in stream.permutation(len(circuit.cells))[: stream.geometric(0.4)]:
        log_ratio = np.log(circuit.width_um[index] / circuit.length_um[index])
        set_ratio(router.bits, circuit.cells[index], log_ratio + stream.normal(0, _LOG_RATIO_STEP))


def _remove(router: Router, stream: Generator) -> None:
    router.remove(_pick(router.circuit.cells.tolist(), stream))


def _regate(router: Router, stream: Generator) -> None:
    circuit, index = router.circuit, stream.integers(len(router.circuit.cells))
    source, drain = router.net[circuit.terminals[index, 1:]].tolist()
    cell, _ = router.add(CELL_POLARITY[circuit.cells[index]], (_signal(router, stream), source, drain), stream)
    set_ratio(router.bits, cell, np.log(circuit.width_um[index] / circuit.length_um[index]))
    router.remove(circuit.cells[index])


def _duplicate(router: Router, stream: Generator) -> None:
    """Copy a transistor for another input, and perhaps another output: neighbouring senses often need the same."""
    circuit, index = router.circuit, stream.integers(len(router.circuit.cells))
    other_input, other_output = _pick(router.inputs, stream), _pick(router.outputs, stream)
    nets = [
        other_input if net in router.inputs else other_output if net in router.outputs else net
        for net in router.net[circuit.terminals[index]].tolist()
    ]
    cell, _ = router.add(CELL_POLARITY[circuit.cells[index]], nets, stream)
    set_ratio(router.bits, cell, np.log(circuit.width_um[index] / circuit.length_um[index]))


_EDITS = (_resize, _add, _remove, _regate, _add_stage, _add_pair, _duplicate)
_CHANCES = np.array([0.5, 0.2, 0.12, 0.08, 0.03, 0.03, 0.2])
_GROWTH = np.array([0, 1, -1, 0, 1, 1, 1])


def _chances(router: Router) -> Floats:
    """Past a comfortable size, removal gets likelier than growth, or idle transistors would pile up."""
    crowding = 1 + (len(router.circuit.cells) / _COMFORTABLE_TRANSISTORS) ** 3 / 2
    chances = _CHANCES * np.minimum(crowding**-_GROWTH, 3)
    return np.asarray(chances / chances.sum())

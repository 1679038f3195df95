"""Random changes to a circuit, made on the chip's own bits. They know the pins, and nothing of any task.

Flipping bits at random joins most of the array into one net. These edits keep circuits small and their
nets apart, so that a change has a local effect and the circuit is quick to solve.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from evotick_evolution.kinds.circuit.router import NEW_NET, Board, NoRoom
from evotick_evolution.kinds.circuit.sizes import set_ratio
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import CONFIG_BITS, Wiring
from evotick_sims.chip.genome import CELL_POLARITY, GND, VDD, Bits

_MOST_FIRST_EDITS_AN_OUTPUT, _FIRST_DUPLICATES = 4, 0.8
_COMFORTABLE_TRANSISTORS = 30
_ANOTHER_EDIT, _BOTH_OUTPUTS = 0.3, 0.3
_LOG_RATIO_RANGE, _LOG_RATIO_STEP = (np.log(0.125), np.log(4.0)), 0.5
_ATTEMPTS = 8


def random_circuit(wiring: Wiring, cell_count: int, stream: Generator) -> Bits:
    bits = np.zeros(CONFIG_BITS, np.uint8)
    for _ in range(stream.integers(2, _MOST_FIRST_EDITS_AN_OUTPUT * len(wiring.output_pins) + 1)):
        with suppress(NoRoom):
            board = Board(bits, wiring, cell_count)
            (_duplicate if len(board.circuit.cells) and stream.random() < _FIRST_DUPLICATES else _add)(board, stream)
            bits = board.bits
    return bits


def edited(bits: Bits, wiring: Wiring, cell_count: int, stream: Generator) -> Bits | None:
    """Return a changed copy, or None if there is no room for a change."""
    child, wanted = None, stream.geometric(1 - _ANOTHER_EDIT)
    for _ in range(_ATTEMPTS):
        board = Board(bits if child is None else child, wiring, cell_count)
        edit = _EDITS[stream.choice(len(_EDITS), p=_chances(board))] if len(board.circuit.cells) else _add
        with suppress(NoRoom):
            edit(board, stream)
            child, wanted = board.bits, wanted - 1
        if not wanted:
            break
    return child


def _pick(choices: Sequence[int], stream: Generator) -> int:
    return choices[int(stream.integers(len(choices)))]


def _place(board: Board, polarity: int, nets: Sequence[int], stream: Generator) -> list[int]:
    cell, placed_nets = board.add(polarity, nets, stream)
    set_ratio(board.bits, cell, stream.uniform(*_LOG_RATIO_RANGE))
    return placed_nets


def _signal(board: Board, stream: Generator) -> int:
    return _pick(board.inputs if stream.random() < 0.75 else board.inner + board.outputs, stream)


def _device(board: Board, stream: Generator) -> tuple[int, int, int]:
    """A polarity, gate and source."""
    polarity, signal, role = _pick((1, -1), stream), _signal(board, stream), stream.random()
    own_rail, far_rail = (GND, VDD) if polarity > 0 else (VDD, GND)
    if role < 0.15:
        return polarity, far_rail, own_rail  # A load.
    if role < 0.32:
        return polarity, far_rail, signal  # A resistor from a signal.
    if role < 0.4:
        return polarity, _signal(board, stream), signal  # One signal passes another.
    return polarity, signal, own_rail if role < 0.7 else far_rail  # An inverter, or a follower.


def _add(board: Board, stream: Generator) -> None:
    polarity, gate, source = _device(board, stream)
    drain = _pick(board.outputs * 2 + board.inner, stream)
    drains = board.outputs if drain in board.outputs and stream.random() < _BOTH_OUTPUTS else [drain]
    for each in drains:
        if each == source:
            raise NoRoom
        _place(board, polarity, (gate, source, each), stream)


def _add_pair(board: Board, stream: Generator) -> None:
    """Two that pull opposite ways, which leaves the drain nearer to where it was."""
    gate, drain = _signal(board, stream), _pick(board.outputs * 2 + board.inner, stream)
    _place(board, 1, (gate, GND, drain), stream)
    _place(board, -1, (_pick((gate, GND), stream), VDD, drain), stream)


def _add_stage(board: Board, stream: Generator) -> None:
    """A new inner net, pulled up and down, which gates a transistor to an old one."""
    polarity, signal = _pick((1, -1), stream), _signal(board, stream)
    drain = _pick(board.outputs * 2 + board.inner, stream)
    inner = _place(board, polarity, (NEW_NET, _pick((GND, VDD), stream), drain), stream)[0]
    _place(board, 1, (_pick((signal, signal, VDD), stream), GND, inner), stream)
    _place(board, -1, (_pick((signal, GND, _signal(board, stream)), stream), VDD, inner), stream)


def _resize(board: Board, stream: Generator) -> None:
    circuit = board.circuit
    for index in stream.permutation(len(circuit.cells))[: stream.geometric(0.4)]:
        log_ratio = np.log(circuit.width_um[index] / circuit.length_um[index])
        set_ratio(board.bits, circuit.cells[index], log_ratio + stream.normal(0, _LOG_RATIO_STEP))


def _remove(board: Board, stream: Generator) -> None:
    board.remove(_pick(board.circuit.cells.tolist(), stream))


def _regate(board: Board, stream: Generator) -> None:
    circuit, index = board.circuit, stream.integers(len(board.circuit.cells))
    source, drain = board.net[circuit.terminals[index, 1:]].tolist()
    cell, _ = board.add(CELL_POLARITY[circuit.cells[index]], (_signal(board, stream), source, drain), stream)
    set_ratio(board.bits, cell, np.log(circuit.width_um[index] / circuit.length_um[index]))
    board.remove(circuit.cells[index])


def _duplicate(board: Board, stream: Generator) -> None:
    """Copy a transistor for another input, and perhaps another output: neighbouring senses often need the same."""
    circuit, index = board.circuit, stream.integers(len(board.circuit.cells))
    other_input, other_output = _pick(board.inputs, stream), _pick(board.outputs, stream)
    nets = [
        other_input if net in board.inputs else other_output if net in board.outputs else net
        for net in board.net[circuit.terminals[index]].tolist()
    ]
    cell, _ = board.add(CELL_POLARITY[circuit.cells[index]], nets, stream)
    set_ratio(board.bits, cell, np.log(circuit.width_um[index] / circuit.length_um[index]))


_EDITS = (_resize, _add, _remove, _regate, _add_stage, _add_pair, _duplicate)
_CHANCES = np.array([0.5, 0.2, 0.12, 0.08, 0.03, 0.03, 0.2])
_GROWTH = np.array([0, 1, -1, 0, 1, 1, 1])


def _chances(board: Board) -> Floats:
    """Past a comfortable size, removal gets likelier than growth, or idle transistors would pile up."""
    crowding = 1 + (len(board.circuit.cells) / _COMFORTABLE_TRANSISTORS) ** 3 / 2
    chances = _CHANCES * np.minimum(crowding**-_GROWTH, 3)
    return np.asarray(chances / chances.sum())

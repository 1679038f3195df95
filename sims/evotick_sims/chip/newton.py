"""Advance a circuit by one backward Euler step, in eight independent lanes.

Each transistor is split into the slopes that the factored matrix holds and a remainder that goes
to the right-hand side. A lane keeps its factors from step to step for as long as they converge.
When one lane needs new ones the others are factored again from their old slopes, to the same
bits, so no lane can affect another.

A negative pivot means positive feedback. Plain Newton then heads for the unstable point between a
latch's states, or circles where a state has just vanished. Mirroring the pivot sends it the way
that the real circuit moves. A ring oscillator has only an unstable solution, so phases alternate.
"""

from typing import NamedTuple

from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, absolute, any_lane, broadcast, load, maximum, minimum, store, where
from evotick_sims.chip.plan import DRAIN_RAIL_V, GATE_RAIL_V, LINEAR, NODES, NONLINEAR, POLARITY, SOURCE_RAIL_V, Plan
from evotick_sims.chip.sparse import factorise, reset, solve
from evotick_sims.chip.transistor import Channel, conduct

# Rows of Work.transistors, for each transistor: its channel's constants, the slopes that are in the matrix, the
# remainder, and then the latest current and its three slopes. And rows of Work.status.
_GATE_SLOPE, _SOURCE_SLOPE, _DRAIN_SLOPE, _REMAINDER, _LATEST = range(len(Channel._fields), 13)
TRANSISTOR_ROWS = _LATEST + 4
ACTIVE, FACTORED, UNSETTLED, _MIRRORED, STATUS_ROWS = range(5)

_SETTLED_MOVE_V = 0.02
_SETTLED_ERROR_V = 1.5e-4
_STALE_ERROR_V = 0.03
_STALE_RATIO = 0.25
_FLOOR_SIEMENS = 1e-8
_BOLD_ITERATIONS, _COARSE_ITERATIONS = 3, 12
_LEAST_MOVE_V = 0.01
_PHASE_ITERATIONS = 25
_MAX_ITERATIONS = 12 * _PHASE_ITERATIONS


class Work(NamedTuple):
    """One block's state; or, with a leading axis on each, all blocks'."""

    volts: Floats
    sources: Floats
    """The current into each node from its capacitor's charge, its leak and an input pin."""
    leaks: Floats
    solution: Floats
    damping: Floats
    """What mirroring added to the diagonal."""
    last_moves: Floats
    matrix: Floats
    transistors: Floats
    status: Floats


@inlined
def _evaluate(plan: Plan, work: Work, index: int) -> tuple[Lanes, ...]:
    """Return a transistor's current, and its slopes against the gate, the source and the drain."""
    nodes, polarity = plan.terminals[index], plan.devices[index, POLARITY]
    held, first = work.transistors, index * TRANSISTOR_ROWS
    own = Channel(
        load(held, first),
        load(held, first + 1),
        load(held, first + 2),
        load(held, first + 3),
        load(held, first + 4),
        load(held, first + 5),
        load(held, first + 6),
        load(held, first + 7),
    )
    bulk_v = 0.5 * SUPPLY_V * (1.0 - polarity)
    amperes, by_gate, by_source, by_drain = conduct(
        own,
        polarity * load(work.volts, nodes[0]) + bulk_v,
        polarity * load(work.volts, nodes[1]) + bulk_v,
        polarity * load(work.volts, nodes[2]) + bulk_v,
    )
    return polarity * amperes, by_gate, by_source, by_drain


@inlined
def _remainder(plan: Plan, work: Work, index: int, amperes: Lanes) -> Lanes:
    """The part of a transistor's current that its slopes in the matrix do not give. The matrix has no rails."""
    nodes, device = plan.terminals[index], plan.devices[index]
    held, first = work.transistors, index * TRANSISTOR_ROWS
    amperes -= load(held, first + _GATE_SLOPE) * (load(work.volts, nodes[0]) - device[GATE_RAIL_V])
    amperes -= load(held, first + _SOURCE_SLOPE) * (load(work.volts, nodes[1]) - device[SOURCE_RAIL_V])
    return amperes - load(held, first + _DRAIN_SLOPE) * (load(work.volts, nodes[2]) - device[DRAIN_RAIL_V])


@inlined
def _renew(rows: Floats, row: int, wanted: Lanes, new: Lanes) -> Lanes:
    """Store the wanted lanes, and return the whole row."""
    kept = where(wanted, new, load(rows, row))
    store(rows, row, kept)
    return kept


@inlined
def _refactor(plan: Plan, work: Work, wanted: Lanes) -> None:
    matrix, held = work.matrix, work.transistors
    reset(plan, NONLINEAR, matrix)
    for index in range(plan.sizes[2]):
        first, stamps = index * TRANSISTOR_ROWS, plan.terminals[index, 3:]
        for terminal in range(3):
            slope = _renew(held, first + _GATE_SLOPE + terminal, wanted, load(held, first + _LATEST + 1 + terminal))
            _transfer(matrix, stamps[3 + terminal], stamps[terminal], slope)
        _renew(held, first + _REMAINDER, wanted, _remainder(plan, work, index, load(held, first + _LATEST)))
    factorise(plan, NONLINEAR, matrix, load(work.status, _MIRRORED) > 0.0, work.damping)


@inlined
def _transfer(rows: Floats, giver: int, taker: int, amount: Lanes) -> None:
    store(rows, giver, load(rows, giver) - amount)
    store(rows, taker, load(rows, taker) + amount)


@inlined
def _solve_linear_part(plan: Plan, work: Work, active: Lanes) -> Lanes:
    """Return the farthest that a node moved."""
    nodes, move_v = plan.parts[NONLINEAR, NODES], broadcast(0.0)
    for node in range(nodes):
        store(work.solution, node, load(work.sources, node))
    solve(plan, LINEAR, work.matrix, work.solution)
    for node in range(nodes):
        move_v = maximum(move_v, absolute(load(work.solution, node) - load(work.volts, node)))
        _renew(work.volts, node, active, load(work.solution, node))
    return move_v


@inlined
def _iterate(plan: Plan, work: Work, active: Lanes, cautious: bool, least_v: float) -> Lanes:
    """Move the active lanes to the linear model's solution. Return the farthest that it asked for."""
    first_node, nodes, solution = plan.parts[NONLINEAR, NODES], plan.sizes[0], work.solution
    for node in range(first_node, nodes):
        store(solution, node, load(work.sources, node) + load(work.damping, node) * load(work.volts, node))
    for index in range(plan.sizes[2]):
        gate, first = plan.terminals[index, 0], index * TRANSISTOR_ROWS
        remainder = load(work.transistors, first + _REMAINDER)
        if gate < first_node:
            remainder += load(work.transistors, first + _GATE_SLOPE) * load(work.volts, gate)
        _transfer(solution, plan.terminals[index, 1], plan.terminals[index, 2], remainder)
    solve(plan, NONLINEAR, work.matrix, solution)
    move_v = broadcast(0.0)
    for node in range(first_node, nodes):
        old_v, new_v = load(work.volts, node), load(solution, node)
        move_v = maximum(move_v, absolute(new_v - old_v))
        # No node can leave the rails.
        new_v = minimum(maximum(new_v, 0.0), SUPPLY_V)
        if cautious:
            # A high-gain stage overshoots for ever unless each reversal is shorter than the last.
            last_v = load(work.last_moves, node)
            limit_v = where(last_v * (new_v - old_v) < 0.0, 0.5, 4.0) * absolute(last_v) + least_v
            new_v = minimum(maximum(new_v, old_v - limit_v), old_v + limit_v)
        store(work.last_moves, node, new_v - old_v)
        store(work.volts, node, where(active, new_v, old_v))
    return move_v


@inlined
def _update_remainders(plan: Plan, work: Work, active: Lanes) -> Lanes:
    """Return the worst error of the linear model, as the voltage that would explain it."""
    held, error_v = work.transistors, broadcast(0.0)
    for index in range(plan.sizes[2]):
        amperes, by_gate, by_source, by_drain = _evaluate(plan, work, index)
        row, latest = index * TRANSISTOR_ROWS + _REMAINDER, index * TRANSISTOR_ROWS + _LATEST
        store(held, latest, amperes)
        store(held, latest + 1, by_gate)
        store(held, latest + 2, by_source)
        store(held, latest + 3, by_drain)
        old, new = load(held, row), _remainder(plan, work, index, amperes)
        _renew(held, row, active, new)
        error_v = maximum(error_v, absolute(new - old) / (by_source - by_drain + _FLOOR_SIEMENS))
    return error_v


@inlined
def settle(plan: Plan, work: Work) -> None:
    """Solve for the new voltages, given `work.sources`, starting from the old ones."""
    status = work.status
    active = load(status, ACTIVE) > 0.0
    stale = active & (load(status, FACTORED) <= 0.0)
    store(status, FACTORED, where(active, 1.0, load(status, FACTORED)))
    if any_lane(stale):
        _update_remainders(plan, work, stale)
        reset(plan, LINEAR, work.matrix)
        factorise(plan, LINEAR, work.matrix, stale, work.damping)
    last_error_v = broadcast(1e9)
    for iteration in range(_MAX_ITERATIONS):
        phase, within_phase = iteration // _PHASE_ITERATIONS, iteration % _PHASE_ITERATIONS
        if any_lane(stale):
            store(status, _MIRRORED, where(stale, 1.0 - phase % 2, load(status, _MIRRORED)))
            _refactor(plan, work, stale)
        # A follower at its threshold circles by the least move, so that shrinks as a phase goes on.
        least_v = _LEAST_MOVE_V * 0.5 ** max(within_phase - _COARSE_ITERATIONS, 0)
        move_v = broadcast(0.0) if iteration else _solve_linear_part(plan, work, active)
        move_v = maximum(move_v, _iterate(plan, work, active, within_phase >= _BOLD_ITERATIONS, least_v))
        error_v = _update_remainders(plan, work, active)
        active = active & ~((move_v < _SETTLED_MOVE_V) & (error_v < _SETTLED_ERROR_V))
        if not any_lane(active):
            return
        stale = active & ((error_v > _STALE_RATIO * last_error_v) | (error_v > _STALE_ERROR_V))
        last_error_v = error_v
    store(status, UNSETTLED, load(status, UNSETTLED) + where(active, 1.0, 0.0))

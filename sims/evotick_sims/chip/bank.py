"""Many configured chips, each stepped through several independent trials at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import WIDTH, blocks_for, lane_rows, load, store
from evotick_sims.chip.die import channels, leaks_v
from evotick_sims.chip.genome import Circuit
from evotick_sims.chip.newton import ACTIVE, STATUS_ROWS, TRANSISTOR_ROWS, UNSETTLED, Work, settle
from evotick_sims.chip.plan import CELL, LENGTH_UM, WIDTH_UM, Plan, make_plan, plan_of, stack_plans
from evotick_sims.chip.settings import ChipSettings


class ChipBank:
    """Copy `circuit * len(dies) + trial` of the chip is a column of the inputs and outputs."""

    def __init__(
        self,
        circuits: Sequence[Circuit],
        dies: Sequence[int],
        input_pins: Sequence[int],
        observed_pins: Sequence[int],
        settings: ChipSettings,
    ) -> None:
        """`dies` has each trial's serial number."""
        made = [make_plan(circuit, input_pins, observed_pins, settings) for circuit in circuits]
        plans, self._trials = stack_plans([plan for plan, _ in made]), len(dies)
        self.solved_nodes = [nodes for _, nodes in made]
        blocks = len(circuits) * blocks_for(len(dies))
        node_rows = [lane_rows(blocks, plans.sizes[:, 0].max() + 2) for _ in range(6)]
        lane_dies = np.resize(dies, blocks_for(len(dies)) * WIDTH).tolist()
        matrix, transistors = lane_rows(blocks, plans.linear_siemens.shape[1]), _transistors(plans, lane_dies, settings)
        self.work = Work._make([*node_rows, matrix, transistors, lane_rows(blocks, STATUS_ROWS)])
        supply_rows = np.repeat(plans.sizes[:, 0] + 1, blocks_for(len(dies)))
        self.work.volts[np.arange(blocks), supply_rows] = SUPPLY_V
        # A node takes over the same share of its neighbours' leaks as of their charge.
        leak_siemens = plans.history_siemens * (settings.step_s / settings.node_farad / settings.leak_ohm)
        leaks = _in_blocks(leak_siemens[..., None] * leaks_v(settings, lane_dies, plans.nets))
        self.work.leaks[:, : len(plans.nets.T)] = leaks
        self._observed_v = np.zeros((len(observed_pins), len(circuits) * len(dies)))
        # Plain tuples: numba takes them several times faster than named ones.
        self._arguments = (tuple(plans), tuple(self.work), settings.switch_ohm, len(dies), self._observed_v)

    def step(self, input_v: Floats, active: Flags) -> Floats:
        """Advance the active copies. The array returned is overwritten by the next step."""
        _step(*self._arguments, input_v, active)
        return self._observed_v

    def take_charge_from(self, other: "ChipBank") -> None:
        """Carry on from a bank of the same one circuit, whose inputs differed."""
        _, own, theirs = np.intersect1d(self.solved_nodes[0], other.solved_nodes[0], return_indices=True)
        self.work.volts[:, own] = other.work.volts[:, theirs]

    def unsettled_steps(self) -> Indices:
        """For each copy, the steps that ended before its currents balanced."""
        by_circuit = self.work.status[:, UNSETTLED].reshape(len(self.solved_nodes), -1)
        return by_circuit[:, : self._trials].ravel().astype(np.int64)


def _transistors(plans: Plan, lane_dies: Sequence[int], settings: ChipSettings) -> Floats:
    cells = plans.devices[..., CELL].astype(np.int64)
    sizes_um = [np.maximum(plans.devices[..., size], 0.6) for size in (WIDTH_UM, LENGTH_UM)]  # Padding is zero.
    rows = lane_rows(len(cells) * len(lane_dies) // WIDTH, cells.shape[1] * TRANSISTOR_ROWS)
    for row, values in enumerate(channels(settings, lane_dies, cells, *sizes_um)):
        rows[:, row::TRANSISTOR_ROWS] = _in_blocks(values)
    return rows


def _in_blocks(values: Floats) -> Floats:
    """From shape (circuits, rows, dies) to (blocks, rows, lanes)."""
    circuits, rows, dies = values.shape
    by_block = values.reshape(circuits, rows, dies // WIDTH, WIDTH).swapaxes(1, 2)
    return by_block.reshape(circuits * dies // WIDTH, rows, WIDTH)


@inlined
def _work_of(w: tuple[Floats, ...], i: int) -> Work:
    return Work(w[0][i], w[1][i], w[2][i], w[3][i], w[4][i], w[5][i], w[6][i], w[7][i], w[8][i])


@kernel
def _step(
    plans: Any,
    works: tuple[Floats, ...],
    switch_ohm: float,
    trials: int,
    observed_v: Floats,
    input_v: Floats,
    active: Flags,
) -> None:
    blocks_each = -(-trials // WIDTH)
    for block in range(len(works[0])):
        circuit, first_trial = block // blocks_each, block % blocks_each * WIDTH
        first, lanes = circuit * trials + first_trial, min(WIDTH, trials - first_trial)
        plan, work = plan_of(plans, circuit), _work_of(works, block)
        any_active = False
        for lane in range(lanes):
            work.status[ACTIVE, lane] = active[first + lane]
            any_active |= active[first + lane]
        if not any_active:
            continue
        for node in range(plan.sizes[0]):
            store(work.sources, node, plan.history_siemens[node] * load(work.volts, node) + load(work.leaks, node))
        for pin in range(len(input_v)):
            for lane in range(lanes):
                work.sources[plan.pin_nodes[pin], lane] += input_v[pin, first + lane] / switch_ohm
        settle(plan, work)
        for pin in range(len(observed_v)):
            for lane in range(lanes):
                observed_v[pin, first + lane] = work.volts[plan.pin_nodes[len(input_v) + pin], lane]

"""Many configured chips, each stepped through several independent trials at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_runtime.kernels import inlined, kernel
from evotick_runtime.lanes import WIDTH, blocks_for, lane_rows, load, store
from evotick_sims.chip.genome import Circuit
from evotick_sims.chip.newton import ACTIVE, STATUS_ROWS, TRANSISTOR_ROWS, UNSETTLED, Work, settle
from evotick_sims.chip.plan import Plan, make_plan, stack_plans
from evotick_sims.chip.settings import ChipSettings


class ChipBank:
    """Copy `circuit * trials + trial` of the chip is a column of the inputs and outputs."""

    def __init__(
        self,
        circuits: Sequence[Circuit],
        trials: int,
        input_pins: Sequence[int],
        observed_pins: Sequence[int],
        settings: ChipSettings,
    ) -> None:
        made = [make_plan(circuit, input_pins, observed_pins, settings) for circuit in circuits]
        plans = stack_plans([plan for plan, _ in made])
        self.solved_nodes = [nodes for _, nodes in made]
        blocks = len(circuits) * blocks_for(trials)
        nodes, _, transistors = plans.sizes.max(axis=0)
        self.work = Work(
            *(lane_rows(blocks, nodes + 2) for _ in range(5)),
            lane_rows(blocks, plans.linear_siemens.shape[1]),
            lane_rows(blocks, transistors * TRANSISTOR_ROWS),
            lane_rows(blocks, STATUS_ROWS),
        )
        supply_rows = np.repeat(plans.sizes[:, 0] + 1, blocks_for(trials))
        self.work.volts[np.arange(blocks), supply_rows] = SUPPLY_V
        self._observed_v = np.zeros((len(observed_pins), len(circuits) * trials))
        # Plain tuples: numba takes them several times faster than named ones.
        self._arguments = (tuple(plans), tuple(self.work), settings.switch_ohm, trials, self._observed_v)

    def step(self, input_v: Floats, active: Flags) -> Floats:
        """Advance the active copies. The array returned is overwritten by the next step."""
        _step(*self._arguments, input_v, active)
        return self._observed_v

    @property
    def unsettled_steps(self) -> int:
        """Steps that ended before their currents balanced."""
        return int(self.work.status[:, UNSETTLED].sum())


@inlined
def _plan_of(p: tuple[NDArray[np.generic], ...], i: int) -> Plan:
    return Plan(p[0][i], p[1][i], p[2][i], p[3][i], p[4][i], p[5][i], p[6][i], p[7][i], p[8][i])


@inlined
def _work_of(w: tuple[Floats, ...], i: int) -> Work:
    return Work(w[0][i], w[1][i], w[2][i], w[3][i], w[4][i], w[5][i], w[6][i], w[7][i])


@kernel
def _step(
    plans: tuple[NDArray[np.generic], ...],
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
        plan, work = _plan_of(plans, circuit), _work_of(works, block)
        any_active = False
        for lane in range(lanes):
            work.status[ACTIVE, lane] = active[first + lane]
            any_active |= active[first + lane]
        if not any_active:
            continue
        for node in range(plan.sizes[0]):
            store(work.sources, node, plan.history_siemens[node] * load(work.volts, node))
        for pin in range(len(input_v)):
            for lane in range(lanes):
                work.sources[plan.pin_nodes[pin], lane] += input_v[pin, first + lane] / switch_ohm
        settle(plan, work, switch_ohm)
        for pin in range(len(observed_v)):
            for lane in range(lanes):
                observed_v[pin, first + lane] = work.volts[plan.pin_nodes[len(input_v) + pin], lane]

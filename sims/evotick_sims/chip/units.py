"""The comparison arrays of Garvie et al., section 6: the chip's routing, with a unit in each transistor's place.

A unit reads its gate and source nodes, and drives its drain node through one switch.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.chip import SUPPLY_V, Wiring, sense_to_volts, volts_to_command
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import WIDTH, Lanes, blocks_for, broadcast, lane_rows, load, minimum, store, where
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.neurons import tanh
from evotick_sims.chip.genome import GND, Circuit
from evotick_sims.chip.plan import LENGTH_UM, NONLINEAR, WIDTH_UM, Plan, make_plan, plan_of, stack_plans
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.sparse import factorise, solve

SWEEPS = 4
"""Units with no dynamics start each tick at rest, and pass signals on this many times."""
_LENGTHS_UM, _GAINS, _TIME_CONSTANTS_S = ((0.6, 1, 2, 4, 8), (0.4, 0.8, 1.2, 1.6, 2.0), (0.3, 0.7, 1.7, 4.2, 10.0))


class Rule(IntEnum):
    THRESHOLD = 0
    LINEAR = 1
    DYNA = 2


class UnitArrays(BatchController):
    def __init__(
        self, rule: Rule, circuits: Sequence[Circuit], trials: int, wiring: Wiring, settings: ChipSettings
    ) -> None:
        plans = stack_plans([_plan(circuit, wiring, settings) for circuit in circuits])
        blocks, (nodes, _, units) = len(circuits) * blocks_for(trials), plans.sizes.max(axis=0)
        matrices = lane_rows(len(circuits), plans.linear_siemens.shape[1])
        matrices[:] = plans.linear_siemens[..., None]
        _factorise_all(tuple(plans), matrices, lane_rows(nodes + 2))
        self._rule, self._shares = rule, plans.devices[..., WIDTH_UM] / 15
        self._lengths_um = plans.devices[..., LENGTH_UM]
        self._output_v = np.zeros((len(wiring.output_pins), len(circuits) * trials))
        state = (lane_rows(blocks, 2, units), lane_rows(nodes + 2), self._output_v)
        self._arguments = (tuple(plans), matrices, *state, int(rule), settings.switch_ohm, trials)
        self._slopes_by_step: dict[float, Floats] = {}

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        if dt_s not in self._slopes_by_step:
            gains = np.interp(self._lengths_um, _LENGTHS_UM, _GAINS)
            decays = 1 - np.exp(-dt_s / np.interp(self._lengths_um, _LENGTHS_UM, _TIME_CONSTANTS_S))
            self._slopes_by_step[dt_s] = decays if self._rule == Rule.DYNA else gains
        _step(*self._arguments, self._shares, self._slopes_by_step[dt_s], sense_to_volts(senses), active)
        return np.asarray(volts_to_command(self._output_v))


def _plan(circuit: Circuit, wiring: Wiring, settings: ChipSettings) -> Plan:
    circuit = circuit.only(np.ones(len(circuit.switches), np.bool_), circuit.terminals[:, 2] < GND)
    plan, _ = make_plan(circuit, wiring.input_pins, wiring.output_pins, settings, as_transistors=False)
    np.add.at(plan.linear_siemens, plan.terminals[:, 2], 1 / settings.switch_ohm)
    return plan


@kernel
def _factorise_all(plans: Any, matrices: Floats, unused: Floats) -> None:
    for index in range(len(matrices)):
        plan, never = plan_of(plans, index), broadcast(0.0) > 1.0
        factorise(plan, NONLINEAR, matrices[index], never, unused)


@inlined
def _fire(rule: int, a_v: Lanes, b_v: Lanes, share: float, slope: float, states: Floats, unit: int) -> Lanes:
    """Eq. 5, 6, or 7 and 8, in volts. `share` is the width field and `slope` comes from the length field."""
    if rule == Rule.THRESHOLD:
        return where(a_v > share * SUPPLY_V, b_v, 0.0)
    if rule == Rule.LINEAR:
        return where(a_v + b_v > share * SUPPLY_V, minimum(slope * (a_v + b_v), SUPPLY_V), 0.0)
    state = load(states, unit) + slope * (a_v + b_v - load(states, unit))
    store(states, unit, state)
    return SUPPLY_V * (0.5 + 0.5 * tanh(0.5 * (state + 10.0 * share - 5.0)))


@kernel
def _step(
    plans: Any,
    matrices: Floats,
    units: Floats,
    volts: Floats,
    output_v: Floats,
    rule: int,
    switch_ohm: float,
    trials: int,
    shares: Floats,
    slopes: Floats,
    input_v: Floats,
    active: Flags,
) -> None:
    blocks_each = -(-trials // WIDTH)
    for block in range(len(units)):
        circuit, first_trial = block // blocks_each, block % blocks_each * WIDTH
        first, lanes = circuit * trials + first_trial, min(WIDTH, trials - first_trial)
        plan, driven_v, any_active = plan_of(plans, circuit), units[block, 0], False
        for lane in range(lanes):
            any_active |= active[first + lane]
        if not any_active:
            continue
        nodes, sweeps = plan.sizes[0], 1 if rule == Rule.DYNA else SWEEPS
        for sweep in range(sweeps + (rule != Rule.DYNA)):
            for node in range(nodes):
                store(volts, node, 0.0)
            for pin in range(len(input_v)):
                for lane in range(lanes):
                    volts[plan.pin_nodes[pin], lane] += input_v[pin, first + lane] / switch_ohm
            for unit in range(plan.sizes[2] if sweep or rule == Rule.DYNA else 0):
                drain = plan.terminals[unit, 2]
                store(volts, drain, load(volts, drain) + load(driven_v, unit) * (1.0 / switch_ohm))
            solve(plan, NONLINEAR, matrices[circuit], volts)
            store(volts, nodes, 0.0)
            store(volts, nodes + 1, SUPPLY_V)
            for unit in range(plan.sizes[2] if sweep < sweeps else 0):
                a_v, b_v = load(volts, plan.terminals[unit, 0]), load(volts, plan.terminals[unit, 1])
                share, slope = shares[circuit, unit], slopes[circuit, unit]
                store(driven_v, unit, _fire(rule, a_v, b_v, share, slope, units[block, 1], unit))
        for pin in range(len(output_v)):
            for lane in range(lanes):
                output_v[pin, first + lane] = volts[plan.pin_nodes[len(input_v) + pin], lane]

"""A transistor with a switch in series with its source and with its drain.

Voltages are from the bulk, with their signs turned for PMOS. With g at the gate, s at the lower end of the channel and
v across it, and the constants that `process.Transistor` names:

    a = max(g - threshold - body s + curvature s^2, 0)
    w = min(body v, the w at which the current peaks)
    I = beta w (a - w / 2) (1 + modulation v) / (1 + 2 theta a + (saturation - theta) w)

`theta` is `degradation + body beta R`, where R is one switch. The drops across the two switches cancel in `a - w / 2`,
which is why they need no nodes of their own. With `body` at 1, and no curvature, modulation, degradation or
saturation, this is exactly SPICE's level 1 behind two resistors.
"""

from typing import Any, NamedTuple

import numpy as np

from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, absolute, maximum, minimum, sqrt, where
from evotick_sims.chip.process import Transistor

_LEAST_EXCESS = 1e-8


class Channel(NamedTuple):
    """The constants of transistors of a certain size, on a certain die. Each field is an array, or lanes."""

    threshold_v: Any
    beta: Any
    body: Any
    curvature: Any
    modulation: Any
    theta: Any
    excess: Any
    """Saturation less theta. It is never quite 0."""
    inverse_excess: Any


def channel_of(transistor: Transistor, width_over_length: Any, switch_ohm: float) -> Channel:
    """The transistor's fields may be arrays."""
    threshold_v, kp_a_v2, body, curvature, modulation, degradation, saturation = transistor
    beta = kp_a_v2 * width_over_length
    theta = degradation + body * beta * switch_ohm
    excess = np.where(np.abs(saturation - theta) < _LEAST_EXCESS, _LEAST_EXCESS, saturation - theta)
    return Channel(threshold_v, beta, body, curvature, modulation, theta, excess, 1 / excess)


@inlined
def conduct(own: Channel, gate_v: Lanes, source_v: Lanes, drain_v: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return an NMOS's current from source to drain, and its slopes against the three voltages."""
    low_v, across_v = minimum(source_v, drain_v), absolute(source_v - drain_v)
    eased = own.curvature * low_v
    overdrive_v = maximum(gate_v - own.threshold_v - (own.body - eased) * low_v, 0.0)
    load = 1.0 + 2.0 * own.theta * overdrive_v
    peak_v = (sqrt(load * (load + 2.0 * own.excess * overdrive_v)) - load) * own.inverse_excess
    drop_v = minimum(own.body * across_v, peak_v)
    share = 1.0 / (load + own.excess * drop_v)
    plain = own.beta * drop_v * (overdrive_v - 0.5 * drop_v) * share
    lengthened = 1.0 + own.modulation * across_v
    by_gate = (own.beta * drop_v - 2.0 * own.theta * plain) * share * lengthened
    by_drop = (own.beta * (overdrive_v - drop_v) - own.excess * plain) * share * lengthened
    by_high_end = own.body * by_drop + own.modulation * plain
    by_low_end = by_high_end + (own.body - 2.0 * eased) * by_gate
    source_is_high = source_v > drain_v
    sign = where(source_is_high, 1.0, -1.0)
    return (
        sign * plain * lengthened,
        sign * by_gate,
        where(source_is_high, by_high_end, by_low_end),
        -where(source_is_high, by_low_end, by_high_end),
    )

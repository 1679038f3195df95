"""A SPICE level 1 transistor with a switch in series with its source and with its drain."""

from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, absolute, maximum, minimum, sqrt, where


@inlined
def channel(
    polarity: float,
    threshold_v: Lanes,
    beta: Lanes,
    inverse_beta_r: Lanes,
    switch_ohm: float,
    source_v: Lanes,
    drain_v: Lanes,
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the current from source to drain, and its slopes against their voltages.

    Both voltages are measured from the gate. The drops across the two switches cancel in the
    triode equation's gate term, which leaves a closed form; saturation is that form at its peak.
    """
    source_v, drain_v = polarity * source_v, polarity * drain_v
    overdrive_v = maximum(-minimum(source_v, drain_v) - threshold_v, 0.0)
    inner_overdrive_v = (sqrt(1.0 + 2.0 * switch_ohm * beta * overdrive_v) - 1.0) * inverse_beta_r
    across_v = minimum(absolute(source_v - drain_v), 2.0 * overdrive_v - inner_overdrive_v)
    siemens = beta * (overdrive_v - 0.5 * across_v)
    share = 1.0 / (1.0 + 2.0 * switch_ohm * siemens)
    by_gate = beta * across_v * share * share
    by_high_end = siemens * share - 0.5 * by_gate
    by_low_end = by_high_end + by_gate
    amperes = polarity * siemens * share * across_v
    source_is_high = source_v > drain_v
    return (
        where(source_is_high, amperes, -amperes),
        where(source_is_high, by_high_end, by_low_end),
        -where(source_is_high, by_low_end, by_high_end),
    )

"""Write a circuit as a SPICE netlist that takes the same steps as the model."""

from collections.abc import Sequence

from evotick_runtime.arrays import Floats
from evotick_runtime.chip import SUPPLY_V
from evotick_sims.chip.die import parameters
from evotick_sims.chip.genome import CELL_POLARITY, Circuit
from evotick_sims.chip.resistors import node_name, resistors_of
from evotick_sims.chip.settings import ChipSettings

# ngspice starts with short steps and doubles them. The chip stays unpowered until they are full.
_LEAD_IN_STEPS = 4
# From exactly 0 V everywhere, ngspice leaves some followers off for their first step.
_LEAD_IN_V = 1e-6


def netlist(
    circuit: Circuit,
    input_pins: Sequence[int],
    input_v: Floats,
    observed_pins: Sequence[int],
    settings: ChipSettings,
    reduced: bool = False,
) -> str:
    """Return a transient run through `input_v`, shape (steps, input pins), from a discharged chip.

    `ngspice -b` prints the observed pins; the last `steps` rows are the model's steps, unless it had to cut a step.
    """
    network = resistors_of(circuit, [*input_pins, *observed_pins], settings, reduced)
    step_s, switch_ohm = settings.step_s, settings.switch_ohm
    lines = ["evotick transistor array", *_transistors(circuit, settings)]
    for number, ((a, b), ohm) in enumerate(zip(network.links, network.links_ohm, strict=True)):
        lines.append(f"Rs{number} {node_name(a)} {node_name(b)} {ohm:.9g}")
    for node, ohm, farad in zip(map(node_name, network.nodes), *network[1:3], strict=True):
        lines += [f"Rl{node} {node} 0 {ohm:.9g}", f"C{node} {node} 0 {farad:.9g}"]
    lines.append(_staircase("vdd", [SUPPLY_V], step_s))
    for pin, volts in zip(input_pins, input_v.T, strict=True):
        lines += [_staircase(f"in{pin}", volts.tolist(), step_s), f"Rin{pin} in{pin} pin{pin} {switch_ohm}"]
    lines += [
        "* Backward Euler with a fixed step, and no conductance that the circuit does not have.",
        ".options method=gear maxord=1 trtol=1e12 gmin=1e-18 itl4=500 reltol=1e-5 nopage noinit",
        f".tran {step_s} {_end_s(len(input_v), step_s):.9g} 0 {step_s}",
        ".width out=2000",
        ".print tran " + " ".join(f"v(pin{pin})" for pin in observed_pins),
        ".end\n",
    ]
    return "\n".join(lines)


def _end_s(steps: int, step_s: float) -> float:
    return (_LEAD_IN_STEPS + steps - 1 + 0.28) * step_s


def _transistors(circuit: Circuit, settings: ChipSettings) -> list[str]:
    """One model for each threshold and gain on the first of the settings' dies."""
    thresholds_v, gains = parameters(settings, settings.dies[0], circuit.cells, circuit.width_um, circuit.length_um)
    models: dict[str, str] = {}
    lines = []
    for cell, nodes, width_um, length_um, threshold_v, gain in zip(*circuit[1:], thresholds_v, gains, strict=True):
        polarity, (gate, source, drain) = CELL_POLARITY[cell], map(node_name, nodes)
        kind, bulk = ("nmos", "0") if polarity > 0 else ("pmos", "vdd")
        card = f"{kind} level=1 is=0 vto={polarity * threshold_v:.9g} kp={gain * length_um / width_um:.9g}"
        model = models.setdefault(card, f"{kind}{len(models)}")
        lines.append(f"M{cell} {drain} {gate} {source} {bulk} {model} w={width_um:g}u l={length_um:g}u")
    switches = f"rs={settings.switch_ohm} rd={settings.switch_ohm}"
    return [f".model {model} {card} {switches}" for card, model in models.items()] + lines


def _staircase(node: str, volts: Sequence[float], step_s: float) -> str:
    """A behavioural source: unlike a PWL one, it does not make ngspice cut its step at each corner."""
    points = [(0.0, 0.0), (_LEAD_IN_STEPS - 0.1, _LEAD_IN_V)]
    for step, level in enumerate(volts, _LEAD_IN_STEPS):
        points += [(step + 0.0, level), (step + 0.9, level)]
    rows = "".join(f"\n+ , {steps * step_s:.9g}, {level:.9g}" for steps, level in points)
    return f"B{node} {node} 0 v=pwl(time{rows})"

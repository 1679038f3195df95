"""Write a circuit as a SPICE netlist."""

from collections.abc import Iterator, Sequence

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.chip import SUPPLY_V
from evotick_sims.chip.cards import Cards
from evotick_sims.chip.die import channels, leaks_v
from evotick_sims.chip.genome import CELL_POLARITY, Circuit
from evotick_sims.chip.pruning import nets_of
from evotick_sims.chip.resistors import node_name, resistors_of
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.transistor import Channel

# ngspice starts with short steps and doubles them. The chip stays unpowered until they are full.
_LEAD_IN_STEPS = 4
# From exactly 0 V everywhere, ngspice leaves some followers off for their first step.
_LEAD_IN_V = 1e-6
_RISE_STEPS = 1e-4


def netlist(
    circuit: Circuit,
    input_pins: Sequence[int],
    input_v: Floats,
    observed_pins: Sequence[int],
    settings: ChipSettings,
    reduced: bool = False,
    cards: Cards | None = None,
) -> str:
    """Return a transient run through `input_v`, shape (steps, input pins), that takes the same steps as the model.

    It is on the first of the settings' dies, or else on die 0. With `cards`, its transistors are theirs.
    `ngspice -b` prints the observed pins, and `rows_of_steps` says which rows are the model's steps.
    """
    step_s, die = settings.step_s, next(iter(settings.dies), 0)
    lines = ["evotick transistor array", *([f'.include "{cards.path}"'] if cards else [])]
    lines += elements(circuit, input_pins, observed_pins, settings, die, reduced, cards)
    lines.append(_staircase("vdd", [SUPPLY_V], step_s))
    lines += [_staircase(f"in{pin}", volts.tolist(), step_s) for pin, volts in zip(input_pins, input_v.T, strict=True)]
    lines += [
        "* Backward Euler with a fixed step, and no conductance that the circuit does not have.",
        ".options method=gear maxord=1 trtol=1e12 itl4=500 nopage noinit" + " gmin=1e-18 reltol=1e-5" * (not cards),
        f".tran {step_s} {(_LEAD_IN_STEPS + len(input_v) + 1) * step_s:.9g} 0 {step_s}",
        ".width out=2000",
        ".print tran " + " ".join(f"v(pin{pin})" for pin in observed_pins),
        ".end\n",
    ]
    return "\n".join(lines)


def rows_of_steps(times_s: Floats, steps: int, step_s: float) -> Indices:
    """For each of the model's steps, the last row of a run that had that step's inputs. ngspice may cut a step."""
    return np.searchsorted(times_s, (_LEAD_IN_STEPS + np.arange(1, steps + 1) - _RISE_STEPS) * step_s) - 1


def elements(
    circuit: Circuit,
    input_pins: Sequence[int],
    observed_pins: Sequence[int],
    settings: ChipSettings,
    die: int,
    reduced: bool,
    cards: Cards | None,
) -> Iterator[str]:
    """All but the sources: the supply at the node `vdd`, and each input's at `in` and its pin's number."""
    if cards:
        yield from _foundry_transistors(circuit, settings, cards)
    else:
        own = channels(settings, [die], circuit.cells, circuit.width_um, circuit.length_um)
        each = [Channel._make(row) for row in np.concatenate(own, axis=1).tolist()]
        yield from (_level_1_transistors if settings.process == "level-1" else _own_transistors)(
            circuit, each, settings
        )
    network = resistors_of(circuit, [*input_pins, *observed_pins], settings, reduced)
    for number, ((a, b), ohm) in enumerate(zip(network.links, network.links_ohm, strict=True)):
        yield f"Rs{number} {node_name(a)} {node_name(b)} {ohm:.9g}"
    levels_v = leaks_v(settings, [die], nets_of(circuit)[network.nodes])[:, 0]
    for node, ohm, farad, level_v in zip(map(node_name, network.nodes), *network[1:3], levels_v, strict=True):
        yield from (f"Rl{node} {node} 0 {ohm:.9g}", f"C{node} {node} 0 {farad:.9g}")
        if level_v:  # It follows the supply, so that an unpowered chip stays discharged.
            yield f"Gl{node} 0 {node} vdd 0 {level_v / SUPPLY_V / ohm:.9g}"
    yield from (f"Rin{pin} in{pin} pin{pin} {settings.switch_ohm}" for pin in input_pins)


def _placed(circuit: Circuit) -> Iterator[tuple[int, int, str, str, str, str]]:
    """Each transistor's cell and polarity, and its drain, gate, source and bulk."""
    for cell, (gate, source, drain) in zip(circuit.cells.tolist(), circuit.terminals.tolist(), strict=True):
        polarity = int(CELL_POLARITY[cell])
        yield cell, polarity, node_name(drain), node_name(gate), node_name(source), "0" if polarity > 0 else "vdd"


def _foundry_transistors(circuit: Circuit, settings: ChipSettings, cards: Cards) -> Iterator[str]:
    for (cell, polarity, drain, gate, source, bulk), *size_um in zip(_placed(circuit), *circuit[3:], strict=True):
        if cell not in settings.dead_cells:
            yield cards.transistor(cell, polarity, f"d{cell} {gate} s{cell} {bulk}", *size_um)
            yield f"Rdrain{cell} {drain} d{cell} {settings.switch_ohm}"
            yield f"Rsource{cell} {source} s{cell} {settings.switch_ohm}"


def _level_1_transistors(circuit: Circuit, each: Sequence[Channel], settings: ChipSettings) -> list[str]:
    """SPICE has this case of the equation built in. There is one model for each threshold and gain."""
    models: dict[str, str] = {}
    lines = []
    for (cell, polarity, *nodes), own, width_um, length_um in zip(_placed(circuit), each, *circuit[3:], strict=True):
        kind = "nmos" if polarity > 0 else "pmos"
        card = f"{kind} level=1 is=0 vto={polarity * own.threshold_v:.9g} kp={own.beta * length_um / width_um:.9g}"
        model = models.setdefault(card, f"{kind}{len(models)}")
        lines.append(f"M{cell} {' '.join(nodes)} {model} w={width_um:g}u l={length_um:g}u")
    switches = f"rs={settings.switch_ohm} rd={settings.switch_ohm}"
    return [f".model {model} {card} {switches}" for card, model in models.items()] + lines


def _own_transistors(circuit: Circuit, each: Sequence[Channel], settings: ChipSettings) -> Iterator[str]:
    """The equation in `transistor.py`, as behavioural sources. It has each transistor's two switches in it."""
    yield ".func peak(a, theta, excess) {2 * a / (1 + sqrt(1 + 2 * a * excess / (1 + 2 * theta * a)))}"
    yield ".func flow(a, w, theta, excess) {w * (a - w / 2) / (1 + 2 * theta * a + excess * w)}"
    yield ".func limited(a, w, theta, excess) {flow(a, min(w, peak(a, theta, excess)), theta, excess)}"
    yield ".func forward(g, s, v, threshold, body, curvature, modulation, theta, excess) {(1 + modulation * v) *"
    yield "+ limited(max(g - threshold - (body - curvature * s) * s, 0), body * v, theta, excess)}"
    for (cell, polarity, *nodes, bulk), own in zip(_placed(circuit), each, strict=True):
        drain, gate, source = (f"v({node}, {bulk})" if polarity > 0 else f"v({bulk}, {node})" for node in nodes)
        constants = ", ".join(f"{value:.9g}" for value in (own.threshold_v, *own[2:-1]))
        yield f"B{cell} {nodes[0]} {nodes[2]} i={polarity * own.beta:.9g} * ({drain} >= {source}"
        yield f"+ ? forward({gate}, {source}, {drain} - {source}, {constants})"
        yield f"+ : -forward({gate}, {drain}, {source} - {drain}, {constants}))"


def _staircase(node: str, volts: Sequence[float], step_s: float) -> str:
    """A behavioural source: unlike a PWL one, it does not make ngspice cut its step at each corner."""
    points = [(0.0, 0.0), (_LEAD_IN_STEPS - _RISE_STEPS, _LEAD_IN_V)]
    for step, level in enumerate(volts, _LEAD_IN_STEPS):
        points += [(step + 0.0, level), (step + 1 - _RISE_STEPS, level)]
    rows = "".join(f"\n+ , {steps * step_s:.9g}, {level:.9g}" for steps, level in points)
    return f"B{node} {node} 0 v=pwl(time{rows})"

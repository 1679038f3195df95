"""One step of a network as assignments, which read the same in C and in Python.

They use `senses`, `commands`, `weights`, `state` and `work`, and the functions `tanh`, `fabs`, `fmax` and `clip`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from evotick_evolution.kinds.base import Genome, Kind
from evotick_evolution.kinds.hebbian import START_WEIGHT, Plastic, Recurrent
from evotick_evolution.kinds.modulated import Modulated
from evotick_evolution.kinds.networks import Ctrnn, Mlp
from evotick_evolution.runs.champion import Champion
from evotick_runtime.controllers.ctrnn import INPUT_GAIN, euler_steps
from evotick_runtime.controllers.hebbian import rates_for
from evotick_runtime.controllers.inputs import parse_input
from evotick_runtime.controllers.modulated import MAX_WEIGHT, RULE_TERMS
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

_TERMS_A_LINE = 6


class Program(NamedTuple):
    before: Sequence[str]
    repeated: Sequence[str]
    repeats: int
    after: Sequence[str]
    state_size: int
    work_size: int
    birth_scales: Sequence[float] = (0.0,)
    """Each learning weight starts at a random share of this."""


def program_of(champion: Champion, step_s: float) -> Program:
    kind = champion.experiment.controller
    writers: dict[type, Callable[[Any, Genome, float], Program]] = {
        Mlp: _mlp,
        Ctrnn: _ctrnn,
        Recurrent: _recurrent,
        Modulated: _modulated,
    }
    for family, write in writers.items():
        if isinstance(kind, family):
            program = write(kind, champion.controller_genes, step_s)
            return program._replace(
                before=[*_inputs(champion), *program.before], after=[*program.after, *_deadband(champion)]
            )
    raise InputError("only a network can be exported as code; for a chip, use `evotick analyse --spice`")


def _sum(target: str, first: object, terms: Iterable[str]) -> list[str]:
    terms = list(terms)
    rows = [" + ".join(terms[at : at + _TERMS_A_LINE]) for at in range(0, len(terms), _TERMS_A_LINE)]
    return [f"{target} = {first}", *(f"{target} += {row}" for row in rows)]


def _inputs(champion: Champion) -> list[str]:
    """The inputs are the first entries of `work`."""
    channels, sources, lines = champion.needs, champion.experiment.known_sources, []

    def reading(name: str) -> str:
        sensed = [f"senses[{channels.index(each)}]" for each in sources.get(name, [name])]
        return reduce("fmax({}, {})".format, sensed or ["0.0"])

    for place, each in enumerate(map(parse_input, champion.experiment.controller.inputs)):
        share = (-1 if each.inverted else 1) / len(each.channels)
        lines += _sum(f"work[{place}]", float(each.inverted), (f"{share} * {reading(name)}" for name in each.channels))
    return lines


def _deadband(champion: Champion) -> list[str]:
    share, outputs = champion.experiment.known_body.deadband_share, champion.experiment.controller.outputs
    return [f"commands[{n}] *= fabs(commands[{n}]) >= {share}" for n in range(len(outputs)) if share]


def _commands(kind: Kind, value: Callable[[int], str], neurons: int) -> list[str]:
    return [f"commands[{n}] = {value(neurons - len(kind.outputs) + n)}" for n in range(len(kind.outputs))]


def _mlp(kind: Mlp, genome: Genome, step_s: float) -> Program:
    genes, lines, below = iter(genome.tolist()), [], 0
    for fan_in, size in pairwise(kind.layer_sizes()):
        for neuron in range(below + fan_in, below + fan_in + size):
            terms = [f"{next(genes)} * work[{source}]" for source in range(below, below + fan_in)]
            lines += [*_sum(f"work[{neuron}]", next(genes), terms), f"work[{neuron}] = tanh(work[{neuron}])"]
        below += fan_in
    count = sum(kind.layer_sizes())
    return Program(lines, [], 0, _commands(kind, "work[{}]".format, count), 1, count)


def _modulated(kind: Modulated, genome: Genome, step_s: float) -> Program:
    """`state` holds what each weight has gained since birth."""
    births, rates, rules, modulator = (each[0].tolist() for each in kind.genes(genome[None]))
    count, inputs, below, synapse = sum(kind.layer_sizes()), len(kind.inputs), 0, 0
    gate, weight = f"work[{count}]", f"work[{count + 1}]"
    lines = _sum(gate, 0.0, (f"{each} * work[{place}]" for place, each in enumerate(modulator) if each))
    lines.append(f"{gate} = {step_s} * tanh({gate})")
    for fan_in, size in pairwise(kind.layer_sizes()):
        sources = [*(f"work[{source}]" for source in range(below, below + fan_in)), "1.0"]
        for neuron in range(below + fan_in, below + fan_in + size):
            y, own = f"work[{neuron}]", list(enumerate(sources, synapse))
            lines += [*_sum(y, 0.0, (f"({births[at]} + state[{at}]) * {x}" for at, x in own)), f"{y} = tanh({y})"]
            a, b, c, d = rules[RULE_TERMS * (neuron - inputs) :][:RULE_TERMS]
            for at, x in (each for each in own if rates[each[0]]):
                change = f"{rates[at]} * {gate} * (({a} * {y} + {b}) * {x} + {c} * {y} + {d})"
                lines.append(f"{weight} = clip(0.5 + ({births[at]} + state[{at}] + {change}) / {2 * MAX_WEIGHT})")
                lines.append(f"state[{at}] = {2 * MAX_WEIGHT} * ({weight} - 0.5) + {-births[at]}")
            synapse += len(sources)
        below += fan_in
    return Program(lines, [], 0, _commands(kind, "work[{}]".format, count), len(births), count + 2)


def _ctrnn(kind: Ctrnn, genome: Genome, step_s: float) -> Program:
    genes, targets, steps = iter(genome.tolist()), kind.targets(), euler_steps(step_s)
    count, inputs = len(targets), len(kind.inputs)
    signed, times_s, inflows = [], [], [list[str]() for _ in targets]
    for neuron, reach in enumerate(targets):
        signed.append(f"tanh(0.5 * (state[{neuron}] + {next(genes)}))")
        times_s.append(next(genes))
        for target in range(*reach):
            inflows[target].append(f"{next(genes)} * work[{inputs + neuron}]")
    lines, total = ([f"work[{inputs + n}] = 0.5 + 0.5 * {signed[n]}" for n in range(count)], f"work[{inputs + count}]")
    for neuron, time_s in enumerate(times_s):
        lines += _sum(total, f"{INPUT_GAIN} * work[{neuron}]" if neuron < inputs else 0.0, inflows[neuron])
        lines.append(f"state[{neuron}] += ({total} - state[{neuron}]) * {step_s / steps / time_s}")
    return Program([], lines, steps, _commands(kind, signed.__getitem__, count), count, inputs + count + 1)


def _recurrent(kind: Recurrent, genome: Genome, step_s: float) -> Program:
    weights, signs, rules, rates = (each[0].tolist() for each in kind.synapses(genome[None], [Trial((0,))]))
    count, inputs, learns = kind.neurons(), len(kind.inputs), isinstance(kind, Plastic)
    lines, lessons, likeness = [], [], f"work[{inputs + count}]"
    for post in range(count):
        after, terms = f"work[{inputs + post}]", []
        for pre, at in enumerate(range(post * count, (post + 1) * count)):
            weight, x, y = f"weights[{at}]", f"clip(state[{pre}])", f"clip({after})"
            if signs[at]:
                terms.append(f"{signs[at]} * {weight if learns else weights[at]} * state[{pre}]")
            changes = (
                f"(1.0 - {weight}) * {x} * {y}",
                f"{y} * ({x} - {weight})",
                f"{x} * ({y} - {weight})",
                f"(clip({likeness}) - {weight} * fabs({likeness}))",
            )
            if rates[at] and rules[at] == len(changes) - 1:
                lessons.append(f"{likeness} = tanh(2.0 - 4.0 * fabs({x} - {y}))")
            if rates[at]:
                lessons.append(f"{weight} += {rates_for(rates[at], step_s)} * {changes[int(rules[at])]}")
        sense = f" + clip(work[{post}])" if post < inputs else ""
        lines += [*_sum(after, 0.0, terms), f"{after} = 0.5 + 0.5 * tanh(0.5 * {after}){sense}"]
    lines += [*lessons, *(f"state[{n}] = work[{inputs + n}]" for n in range(count))]
    commands = _commands(kind, "2.0 * state[{}] - 1.0".format, count)
    scales = [START_WEIGHT * abs(sign) for sign in signs] if learns else [0.0]
    return Program(lines, [], 0, commands, count, inputs + count + 1, scales)

"""Floreano and Urzelai's fully recurrent networks, with synapses that learn or are fixed."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import Lanes, absolute, broadcast, lane_rows, load, maximum, minimum, store, where
from evotick_runtime.controllers.batch import LearningNets
from evotick_runtime.controllers.neurons import by_lane, copy_in, copy_out, tanh

RULES = ("hebb", "postsynaptic", "presynaptic", "covariance")
RATE_STEP_S = 0.1
"""The step that learning rates are stated for."""


def rates_for(rates: Any, dt_s: float) -> Any:
    """Compounded, so that no length of step can carry a weight out of range."""
    return 1 - (1 - rates) ** (dt_s / RATE_STEP_S)


class Synapses(NamedTuple):
    """Each array has a row for each robot, and a column for each `post * neurons + pre`."""

    weights: Floats
    """Sizes, from 0 to 1."""
    signs: Floats
    rules: Floats
    rates: Floats


class HebbianNets(LearningNets):
    """The first neurons take the senses and the last give the commands.

    `jitters` yields a change to every weight for one step only, laid out by `by_lane`.
    """

    def __init__(self, synapses: Synapses, commands: int, jitters: Iterator[Floats] | None = None) -> None:
        robots, count = synapses.weights.shape
        self.neurons = round(count**0.5)
        self.weights, self._signs, self._rules, self._rates = map(by_lane, synapses)
        self.activity = lane_rows(len(self.weights), self.neurons)
        self.learning = self._can_learn = bool(synapses.rates.any())
        self._jitters = jitters
        self._rates_by_step = {RATE_STEP_S: self._rates}
        self._scratch, self._commands = lane_rows(2, self.neurons), np.zeros((commands, robots))

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        weights = self.weights
        if self._jitters is not None:
            weights = np.clip(weights + next(self._jitters), 0.0, 1.0)
        if dt_s not in self._rates_by_step:
            self._rates_by_step[dt_s] = rates_for(self._rates, dt_s)
        synapses = (weights, self._signs, self._rules, self._rates_by_step[dt_s])
        _act(*synapses, self.activity, self._scratch, self._commands, senses, self.learning)
        return self._commands

    def inspect(self) -> Mapping[str, float]:
        if not self._can_learn:
            return {}
        signed = (self.weights[0, :, 0] * self._signs[0, :, 0]).tolist()
        return dict(zip(_weight_names(self.neurons), signed, strict=True))


@cache
def _weight_names(neurons: int) -> list[str]:
    return [f"w_{post}_{pre}" for post in range(neurons) for pre in range(neurons)]


@inlined
def _learned(weight: Lanes, x: Lanes, y: Lanes, likeness: Lanes, rule: Lanes, rate: Lanes) -> Lanes:
    """Every rule is `gain - weight * loss`, with 0 <= gain <= loss <= 1."""
    gain = where(rule < 2.5, x * y, maximum(likeness, 0.0))
    loss = where(rule < 1.5, where(rule < 0.5, x * y, y), where(rule < 2.5, x, absolute(likeness)))
    return minimum(maximum(weight + rate * (gain - weight * loss), 0.0), 1.0)


@inlined
def _learn(weights: Floats, rules: Floats, rates: Floats, before: Floats, after: Floats) -> None:
    synapse = 0
    for post in range(len(after)):
        y = minimum(load(after, post), 1.0)
        for pre in range(len(before)):
            x = minimum(load(before, pre), 1.0)
            likeness = tanh(2.0 - 4.0 * absolute(x - y))
            rule, rate = load(rules, synapse), load(rates, synapse)
            store(weights, synapse, _learned(load(weights, synapse), x, y, likeness, rule, rate))
            synapse += 1


@kernel
def _act(
    weights: Floats,
    signs: Floats,
    rules: Floats,
    rates: Floats,
    activity: Floats,
    scratch: Floats,
    commands: Floats,
    senses: Floats,
    learning: bool,
) -> None:
    sensed, after, neurons = scratch[0], scratch[1], activity.shape[1]
    for block in range(len(weights)):
        before, own, own_signs = activity[block], weights[block], signs[block]
        copy_in(senses, block, sensed)
        for post in range(neurons):
            total = broadcast(0.0)
            for pre in range(neurons):
                synapse = post * neurons + pre
                total += load(own, synapse) * load(own_signs, synapse) * load(before, pre)
            sense = minimum(maximum(load(sensed, post), 0.0), 1.0)
            store(after, post, 0.5 + 0.5 * tanh(0.5 * total) + sense)
        if learning:
            _learn(own, rules[block], rates[block], before, after)
        for neuron in range(neurons):
            store(before, neuron, load(after, neuron))
            store(after, neuron, 2.0 * load(after, neuron) - 1.0)
        copy_out(after[neurons - len(commands) :], block, commands)

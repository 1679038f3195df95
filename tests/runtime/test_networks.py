import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from evotick_evolution.kinds.hebbian import Fixed, Plastic
from evotick_evolution.kinds.networks import Ctrnn
from evotick_runtime.controllers.hebbian import HebbianNets, Synapses
from evotick_runtime.controllers.mlp import Mlps
from evotick_sims.trials import Trial

ON = np.ones(1, bool)


def test_an_mlp_is_tanh_layers():
    stream = np.random.default_rng(0)
    hidden, output, senses = stream.normal(size=(4, 7)), stream.normal(size=(2, 5)), stream.random(6)
    net = Mlps([6, 4, 2], np.concatenate([hidden.ravel(), output.ravel()])[None], 1)
    expected = np.tanh(output @ [*np.tanh(hidden @ [*senses, 1]), 1])
    assert net.act(senses[:, None], 0.1, ON)[:, 0] == pytest.approx(expected, abs=1e-10)


def test_the_papers_ctrnn_has_55_genes_and_follows_eq_9():
    kind, stream = Ctrnn(), np.random.default_rng(0)
    genome, senses = kind.paper_initial(stream), stream.random(6)
    assert len(genome) == 55
    genes, weights, biases, times_s, state = (
        iter(genome),
        np.zeros((11, 11)),
        np.zeros(11),
        np.zeros(11),
        np.zeros(11),
    )
    for neuron in range(11):
        biases[neuron], times_s[neuron] = next(genes), next(genes)
        for target in range(6, 9) if neuron < 6 else range(6, 11) if neuron < 9 else ():
            weights[target, neuron] = next(genes)
    for _ in range(20):
        state += 0.05 * (weights @ expit(state + biases) + np.pad(5 * senses, (0, 5)) - state) / times_s
    commands = kind.build(genome[None], [Trial((0,))], None).act(senses[:, None], 1.0, ON)
    assert commands[:, 0] == pytest.approx(2 * expit(state + biases)[9:] - 1, abs=1e-9)


def likeness(x, y):
    return np.tanh(4 * (1 - abs(x - y)) - 2)


RULES = [
    lambda w, x, y: (1 - w) * x * y,
    lambda w, x, y: w * (x - 1) * y + (1 - w) * x * y,
    lambda w, x, y: w * x * (y - 1) + (1 - w) * x * y,
    lambda w, x, y: (1 - w if likeness(x, y) > 0 else w) * likeness(x, y),
]


@pytest.mark.parametrize("rule", range(4))
@pytest.mark.parametrize(("w", "x"), [(0.2, 0.7), (0.9, 0.0), (0.5, 1.0)])
def test_each_hebb_rule(rule, w, x):
    net = HebbianNets(Synapses(*np.array([[0, 0, w, 0], [0, 0, -1, 0], [rule] * 4, [0, 0, 0.6, 0]], float)[:, None]), 1)
    net.activity[0, 0, 0], y = x, expit(-w * x)
    assert net.act(np.zeros((1, 1)), 0.1, ON)[0, 0] == pytest.approx(2 * y - 1)
    assert net.inspect()["w_1_0"] == pytest.approx(-(w + 0.6 * RULES[rule](w, x, y)))


@given(st.integers(0, 10**6), st.lists(st.floats(), min_size=6, max_size=6), st.floats(1e-3, 100))
def test_weights_stay_in_range_for_any_input(seed, senses, dt_s):
    kind = Plastic(encoding="synapse")
    net = kind.build(kind.paper_initial(np.random.default_rng(seed))[None], [Trial((seed,))], None)
    for sign in (1, -1, 1, 1):
        net.act(sign * np.array(senses)[:, None], dt_s, ON)
    assert ((net.weights >= 0) & (net.weights <= 1)).all()


def test_encodings_have_the_papers_lengths_and_each_life_its_own_weights():
    inputs = tuple("abcdefghij")
    assert [
        Plastic(inputs).bit_count(),
        Plastic(inputs, encoding="synapse").bit_count(),
        Fixed(inputs).bit_count(),
    ] == [60, 720, 720]
    first, second, again = (
        Plastic().synapses(np.ones((3, 40), np.uint8), [Trial((1,)), Trial((2,)), Trial((1,))]).weights
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, second)
    assert 0.05 < first.max() <= 0.1

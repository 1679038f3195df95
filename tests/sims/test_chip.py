import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evotick
from chip import INPUTS, OUTPUTS, passing_obstacles, run_model, run_ngspice
from evotick_evolution.kinds.fpta import Fpta
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.die import channels, leaks_v
from evotick_sims.chip.genome import CELL_NODES, CELL_POLARITY, GND, NODE_COUNT, PIN_NODES, VDD, decode
from evotick_sims.chip.model import ChipModel
from evotick_sims.chip.pruning import live_part
from evotick_sims.chip.resistors import resistors_of
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.spice import netlist
from evotick_sims.chip.transistor import conduct
from evotick_sims.trials import Trial

SETTINGS, LEVEL_1 = ChipSettings(), ChipSettings("level-1")


def random_circuit(seed):
    return decode(Fpta().paper_initial(np.random.default_rng(seed)))


def test_one_cells_bits_decode_as_the_supplement_says():
    bits = np.zeros(6144, np.uint8)
    bits[24 * 17 :][:24] = [int(bit) for bit in "100001101011001100110000"]
    circuit, (north, east, _, west) = decode(bits), CELL_NODES[17]
    assert (circuit.cells.tolist(), circuit.terminals.tolist()) == ([17], [[north, GND, west]])
    assert (circuit.width_um[0], circuit.length_um[0], circuit.switches.tolist()) == (13, 2, [[west, east]])
    assert len(set(PIN_NODES)) == 64


@pytest.mark.parametrize("process", ["c5", "level-1"])
def test_the_model_agrees_with_ngspice(outside_program, avoider, process):
    outside_program("ngspice")
    circuits = [*map(random_circuit, range(19)), decode(evotick.load_champion(avoider.champion).genome)]
    errors_v = []
    for seed, circuit in enumerate(circuits):
        input_v = passing_obstacles(np.random.default_rng(seed), 60, 1)
        whole = circuit if seed == 0 else live_part(circuit, OUTPUTS)[0]  # The first also checks the pruning.
        chip = ChipSettings(process, dies=(seed,))
        expected_v, _ = run_ngspice(netlist(whole, INPUTS, input_v[..., 0], OUTPUTS, chip), 60)
        errors_v.append(np.abs(run_model(circuit, input_v, chip, seed)[0][..., 0] - expected_v).max())
    assert np.mean(np.array(errors_v) < 1e-3) >= 0.95
    assert errors_v[-1] < 1e-3


def channel_a(polarity, threshold_v, beta, gate_v, source_v, drain_v):
    """Level 1 behind two switches, by bisection: the current from source to drain."""
    gate_v, source_v, drain_v = polarity * np.array([gate_v, source_v, drain_v])
    low_v, high_v = np.minimum(source_v, drain_v), np.maximum(source_v, drain_v)
    least, most = np.zeros_like(low_v), (high_v - low_v) / 660
    for _ in range(60):
        amperes = (least + most) / 2
        over_v = np.maximum(gate_v - low_v - 330 * amperes - threshold_v, 0)
        across_v = np.minimum(high_v - low_v - 660 * amperes, over_v)
        too_low = beta * (over_v - across_v / 2) * across_v > amperes
        least, most = np.where(too_low, amperes, least), np.where(too_low, most, amperes)
    return polarity * np.sign(source_v - drain_v) * least


@pytest.mark.parametrize("seed", range(100, 112))
def test_currents_balance_at_every_node(seed):
    circuit = live_part(random_circuit(seed), OUTPUTS)[0]
    bank = ChipBank([circuit], [0], INPUTS, OUTPUTS, LEVEL_1)
    network = resistors_of(circuit, [*INPUTS, *OUTPUTS], SETTINGS, reduced=False)
    solved, volts, charge = bank.solved_nodes[0], np.zeros(VDD + 1), 1e-12 / 1e-4
    matrix = np.eye(NODE_COUNT) * (1e-8 + charge)
    for a, b in network.links:
        matrix[[a, b, a, b], [a, b, b, a]] += np.array([1, 1, -1, -1]) / 330
    matrix[PIN_NODES[list(INPUTS)], PIN_NODES[list(INPUTS)]] += 1 / 330
    rest, volts[VDD] = np.setdiff1d(range(NODE_COUNT), solved), 5
    for input_v in passing_obstacles(np.random.default_rng(seed), 4, 1):
        sources = charge * volts[:NODE_COUNT]
        sources[PIN_NODES[list(INPUTS)]] += input_v[:, 0] / 330
        bank.step(input_v, np.ones(1, bool))
        volts[solved] = bank.work.volts[0, : len(solved), 0]
        volts[rest] = np.linalg.solve(
            matrix[np.ix_(rest, rest)], sources[rest] - matrix[np.ix_(rest, solved)] @ volts[solved]
        )
        polarity = CELL_POLARITY[circuit.cells]
        beta = np.where(polarity > 0, 110e-6, 37e-6) * circuit.width_um / circuit.length_um
        amperes = channel_a(polarity, np.where(polarity > 0, 0.65, 0.96), beta, *volts[circuit.terminals.T])
        leaving = np.bincount(circuit.terminals[:, 1], amperes, VDD + 1) - np.bincount(
            circuit.terminals[:, 2], amperes, VDD + 1
        )
        assert (
            np.abs(matrix @ volts[:NODE_COUNT] - sources + leaving[:NODE_COUNT]).max() < 1e-4 / 330
        )  # A tenth of a millivolt across a switch.


def test_a_lane_does_not_depend_on_its_neighbours():
    input_v = passing_obstacles(np.random.default_rng(0), 50, 11)
    together = run_model(random_circuit(3), input_v, SETTINGS)[0]
    assert np.array_equal(together[..., 9:10], run_model(random_circuit(3), input_v[..., 9:10].copy(), SETTINGS)[0])


def follower():
    """From pin 0 to pin 63."""
    bits = np.zeros((256, 24), np.uint8)
    bits[0, 3:12], bits[0, 18] = [1, 1, 0, 0, 1, 0, 1, 0, 0], 1
    return np.packbits(bits).tobytes()


def test_the_slopes_are_those_of_the_current():
    stream = np.random.default_rng(0)
    sizes_um = stream.integers(1, 16, 500) * 1.0, stream.choice([0.6, 1, 2, 4, 8], 500)
    own = channels(SETTINGS, range(4), stream.integers(256, size=500), *sizes_um)
    volts = stream.uniform(0, 5, (3, 500, 4))
    _, *slopes = conduct.py_func(own, *volts)
    for slope, nudge_v in zip(slopes, 1e-5 * np.eye(3)[..., None, None], strict=True):
        high, low = (conduct.py_func(own, *(volts + sign * nudge_v))[0] for sign in (1, -1))
        np.testing.assert_allclose(slope, (high - low) / 2e-5, rtol=1e-3, atol=1e-9)


def test_the_body_effect_holds_a_follower_down():
    chip = ChipModel()
    chip.program(follower())
    chip.set([0], [4.0])
    assert chip.get([63]) == pytest.approx([2.93], abs=0.1)  # ngspice's, with the foundry's cards.


def test_an_undriven_pin_may_be_anywhere_between_the_rails():
    levels_v = []
    for trial in range(60):
        chip = ChipModel(SETTINGS, die := SETTINGS.die_of(Trial((1, trial))))
        for _ in range(20):
            chip.set([0], [0.0])
            (level_v,) = chip.get([42])
        assert level_v == pytest.approx(leaks_v(SETTINGS, [die], PIN_NODES[42])[0], abs=1e-4)
        levels_v.append(level_v)
    assert np.histogram(levels_v, 5, (0, 5))[0].min() >= 3


def test_dies_come_from_every_corner_unless_one_is_named():
    def curvatures(**settings):
        return set(
            channels(ChipSettings(**settings), range(50), np.array([0]), np.ones(1), np.ones(1)).curvature.ravel()
        )

    assert curvatures() == {corner.nmos[1].curvature_per_v for corner in SETTINGS.constants.corners}
    assert len(curvatures()) == 5
    assert curvatures(corner="SS") == {SETTINGS.constants.corners[2].nmos[1].curvature_per_v}
    with pytest.raises(ValueError, match="no corner 'XX'; choose from TT, FF"):
        ChipSettings(corner="XX")


def test_only_the_first_get_after_a_set_takes_a_step():
    chip = ChipModel(LEVEL_1)
    chip.program(follower())
    chip.set([0], [4.0])
    (high_v,) = chip.get([63])
    chip.set([0], [0.0])
    assert high_v == pytest.approx(4 - 0.65, abs=0.05)
    assert chip.get([63]) == chip.get([63]) == pytest.approx([high_v / 2])  # 1 pF through 100 Mohm for 100 us.
    chip.program(follower())
    assert chip.get([63]) == pytest.approx([0], abs=1e-6)


def test_dies_temperature_and_dead_cells_change_the_outputs(outside_program):
    outside_program("ngspice")
    circuit, input_v = (
        live_part(random_circuit(5), OUTPUTS)[0],
        passing_obstacles(np.random.default_rng(0), 30, 1),
    )
    nominal_v = run_model(circuit, input_v, SETTINGS)[0]
    for change in (
        {"dies": (7,)},
        {"temperature_c": 80},
        {"nmos_threshold_v": 0.5},
        {"dead_cells": tuple(circuit.cells[::2].tolist())},
    ):
        chip = ChipSettings(**change)
        bank = ChipBank([circuit], chip.dies or [0], INPUTS, OUTPUTS, chip)
        output_v = np.array([bank.step(volts, np.ones(1, bool)).copy() for volts in input_v])
        assert np.abs(output_v - nominal_v).max() > 2e-3
        assert output_v[..., 0] == pytest.approx(
            run_ngspice(netlist(circuit, INPUTS, input_v[..., 0], OUTPUTS, chip), 30)[0], abs=1e-3
        )


def resistances_ohm(network, nodes):
    matrix = np.zeros((NODE_COUNT, NODE_COUNT))
    matrix[network.nodes, network.nodes] = 1 / network.leaks_ohm + network.farads / SETTINGS.step_s
    for (a, b), ohm in zip(network.links, network.links_ohm, strict=True):
        matrix[[a, b, a, b], [a, b, b, a]] += np.array([1, 1, -1, -1]) / ohm
    places = np.searchsorted(network.nodes, nodes)
    inverse = np.linalg.inv(matrix[np.ix_(network.nodes, network.nodes)])[np.ix_(places, places)]
    return np.diag(inverse) + np.diag(inverse)[:, None] - 2 * inverse


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.floats(0.2, 1))
def test_star_mesh_keeps_the_resistance_between_kept_nodes(seed, density):
    circuit, stream = random_circuit(seed), np.random.default_rng(seed)
    circuit = circuit.only(stream.random(len(circuit.switches)) < density, stream.random(len(circuit.cells)) < 0.1)
    whole, reduced = (resistors_of(circuit, INPUTS, SETTINGS, each) for each in (False, True))
    assert len(reduced.nodes) < len(whole.nodes) / 2
    assert resistances_ohm(reduced, reduced.nodes) == pytest.approx(
        resistances_ohm(whole, reduced.nodes), rel=1e-5, abs=1e-3
    )

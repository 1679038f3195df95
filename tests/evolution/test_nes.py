import numpy as np
import pytest

from evotick_evolution.kinds.circuit.sizes import wired_cells
from evotick_evolution.kinds.fpta import Fpta, Routing
from evotick_evolution.kinds.parameters import Parameters, Rounding
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.searches.nes import Nes, first_distribution
from evotick_evolution.tasks.homing.distance_field import distance_field
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial

HOMING = load_experiment("homing")


def parameters_of(values, levels):
    ones = np.ones(len(values))
    return Parameters(np.array(values, float), levels, ones, 0 * ones, np.nan * ones)


def test_a_fine_parameter_makes_up_for_the_rounding_of_a_coarse_one():
    parameters = parameters_of([0, 0], [np.linspace(-5, 5, 1001), np.arange(-5.0, 6)])
    only_the_sum_matters = np.ones((2, 2)) + 1e-6 * np.eye(2)
    assert Rounding(parameters, only_the_sum_matters)(np.array([[0.0, 1.4]]))[0] == pytest.approx([0.4, 1])


def climbed(probes_first):
    """Two parameters that each shift the command a hundred times more than their difference changes what matters."""
    parameters, stream = parameters_of([0, 0], [np.linspace(-9, 9, 18001)] * 2), np.random.default_rng(0)
    effects, distribution = np.array([[10, 0.1], [10, -0.1]]), first_distribution(parameters)
    if probes_first:
        probes = Nes(parameters, distribution, 150).probes(stream)
        distribution = Nes(parameters, distribution, 150).probed(probes, probes @ effects)
    for _ in range(150):
        pairs = (nes := Nes(parameters, distribution, 150)).pairs(12, stream)
        scores = -np.square(pairs @ effects - [0, 0.4]).sum(axis=2) + stream.normal(0, 0.001, (12, 2))
        scores[0, 0] = np.nan
        distribution = nes.moved(pairs, scores)
    return np.linalg.norm(distribution.centre @ effects - [0, 0.4])


def test_steps_that_are_measured_by_their_effect_follow_a_narrow_valley():
    assert climbed(probes_first=True) < 0.1 < climbed(probes_first=False)


@pytest.mark.parametrize("kind", ["fpta", "mlp", "ctrnn"])
def test_parameters_give_back_their_genome_and_take_any_of_their_levels(kind):
    whole, stream = load_experiment("homing", {"controller": kind}).kind, np.random.default_rng(1)
    genome = whole.tunable(whole.blank(stream), stream)
    parameters = whole.parameters(genome)
    values = np.array([stream.choice(levels[(levels >= 0) & (levels < 64)]) for levels in parameters.levels])
    same, other = whole.with_parameters(genome, np.array([parameters.values, values]))
    assert np.array_equal(same, genome)
    assert whole.parameters(other).values == pytest.approx(values)


def commands_of(kind, genomes, senses):
    controllers = kind.build(genomes, [Trial((0,))], ChipSettings())
    return controllers.act(np.tile(senses[:, None], len(genomes)), 0.1, np.ones(len(genomes), bool)).copy()


@pytest.mark.parametrize("draw", range(3))
def test_in_the_layer_nearly_every_input_can_push_every_output_either_way(draw):
    kind, stream = HOMING.controller, np.random.default_rng(draw)
    genome = kind.tunable(kind.blank(stream), stream)
    values, count = kind.parameters(genome).values, len(kind.inputs)
    stronger = kind.with_parameters(genome, values + 0.5 * np.eye(len(values)))
    idle = commands_of(kind, stronger, np.zeros(count)) - commands_of(kind, genome[None], np.zeros(count))
    ways = 0
    for senses in 0.4 * np.eye(count):
        changes = commands_of(kind, stronger, senses) - commands_of(kind, genome[None], senses)
        weights = changes * (np.abs(idle) < 1e-3).all(axis=0)
        ways += (weights.max(axis=1) > 1e-3).sum() + (weights.min(axis=1) < -1e-3).sum()
    assert ways >= 0.8 * 4 * count


def test_the_layer_keeps_a_small_circuit_beside_it():
    kind, earlier = Fpta(), Fpta().initial(np.random.default_rng(3))
    alone, beside = (kind.tunable(genome, np.random.default_rng(0)) for genome in (np.zeros_like(earlier), earlier))
    assert len(wired_cells(beside)) - len(wired_cells(alone)) == kind.size(earlier) > 2


def test_chips_without_sizes_or_room_are_not_tuned():
    crowded = Fpta(inputs=tuple("abcdefghijklmn"), input_pins=tuple(range(14)), output_pins=(14, 15))
    assert [kind.is_tunable() for kind in (Fpta(), Fpta(width_um=3), Routing(), crowded)] == [True, False, False, False]


def test_the_way_to_the_target_goes_round_the_maze():
    places = np.array([[42.5, 20], [50, 50]])
    lengths_cm, directions_rad = (
        [
            (routes := distance_field(load_experiment(task).arena, 6.5)).at(getattr(routes, grid), *places)
            for task in ("homing", "maze")
        ]
        for grid in ("length_cm", "direction_rad")
    )
    assert lengths_cm[0][0] == pytest.approx(114 - 50 - 10.5, abs=4)
    assert lengths_cm[1][1] > lengths_cm[0][1] + 25
    assert np.degrees([directions_rad[0][0], directions_rad[1][1]]) == pytest.approx([90, 5], abs=15)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from champions import random_champion
from evaluators import evaluator_of
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import averaged, best_first
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.runs.checkpoint import Checkpoint
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.runs.loop import outcome_of
from evotick_evolution.searches.nes_schedule import NesState
from evotick_evolution.searches.paper import PaperGa
from evotick_evolution.tasks.avoid import AVOID
from evotick_evolution.tasks.homing.task import HOMING
from evotick_sims.chip.genome import decode, field_codes

TRIALS = fresh_trials(1, StreamId.EVALUATION, 0, 3)
STRAIGHT = {"vary": {}, "controller": {"kind": "mlp", "hidden": []}, "robot.motor_noise": 0, "robot.ir_noise": 0}


def test_eq_1_weighs_the_worst_trial_most():
    assert averaged(np.array([30.0, 10, 20])) == pytest.approx((3 * 10 + 2 * 20 + 30) / 6)


@pytest.mark.parametrize(("trials", "cost"), [(1, 1), (6, 1), (180, 30)])
def test_an_evaluation_is_six_trials_or_fewer(trials, cost):
    evaluate = evaluator_of(lambda *_: 0)
    evaluate.on(evaluate.scenario)([None], evaluate.trials(trials))
    assert evaluate.evaluations == cost


def test_nan_ranks_last():
    assert best_first(averaged(np.array([[1], [3], [np.nan], [2], [np.inf]]))).tolist()[:3] == [1, 3, 0]


def constant_drive(task, settings, left, right):
    experiment = load_experiment(task, STRAIGHT | settings)
    brain = np.zeros((2, len(experiment.controller.inputs) + 1))
    brain[:, -1] = np.arctanh([left, right])
    return experiment, np.concatenate([brain.ravel(), np.zeros(120 * bool(experiment.camera))])[None]


@pytest.mark.parametrize("step_s", [0.2, 0.1])
def test_eq_3_in_an_empty_world_whatever_the_step(step_s):
    world = {"arena": {"width_cm": 9000, "height_cm": 9000, "start_cm": [4500, 4500]}, "trial.step_s": step_s}
    experiment, genomes = constant_drive("avoid", world, 0.75, 0.5)
    assert Evaluator(experiment, AVOID, LocalBackend(1))(genomes, TRIALS).fitness == pytest.approx(1000 * 1.25 * 0.5)


def test_eq_4_on_a_straight_run_into_the_target():
    experiment, genomes = constant_drive(
        "homing", {"arena.start_cm": [42.5, 94], "arena.start_heading_deg": 90}, 0.5, 0.5
    )
    points = [0, 2.4 / 20, 4.8 / 20, 7.2 / 20, 2, 2]
    scores = Evaluator(experiment, HOMING, LocalBackend(1))(genomes, TRIALS)
    assert (scores.fitness[0, 0], scores["reached"][0, 0], scores["crashed"][0, 0]) == (
        pytest.approx(np.mean(points)),
        1,
        True,
    )


@pytest.mark.parametrize("speeds", [(0.5, 0.0), (0.0, 0.5)])
def test_a_run_that_gives_up_returns_its_best_attempt(speeds):
    start = {"arena.start_cm": [42.5, 94], "arena.start_heading_deg": 90, "success.sets": 1}
    (experiment, first), (_, last) = (constant_drive("homing", start, speed, speed) for speed in speeds)
    checkpoint = Checkpoint(experiment, "", NesState(list(last), restarts=[5], abandoned=list(first)))
    assert outcome_of(checkpoint, HOMING, LocalBackend(1)).summary.reached == 1


def test_the_papers_ga_keeps_its_best_flips_one_bit_in_600_and_repairs_lengths():
    kind, stream = Fpta(), np.random.default_rng(0)
    parent = kind.paper_initial(stream)
    children = np.array(PaperGa(population=200).breed(kind, [parent] * 30, stream))
    assert np.array_equal(children[0], parent)
    assert (children[1:] != parent).reshape(199, 256, 24)[..., 3:].mean() == pytest.approx(1 / 600, rel=0.1)
    assert {code for child in children for code in field_codes(child)[:, 0].tolist()} == {0, 1, 2, 4, 5}


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(["all", "top"]))
def test_circuit_edits_leave_the_parent_alone_and_stay_in_their_half(seed, half):
    kind, stream = Fpta(half=half), np.random.default_rng(seed)
    genome = kind.initial(stream)
    for _ in range(10):
        before, child = genome.copy(), kind.mutate(genome, stream)
        assert np.array_equal(genome, before)
        genome = child
    assert decode(genome).cells.max(initial=0) < kind.cell_count()


def test_a_chip_rival_has_its_own_trials_die():
    champions = [random_champion(draw=draw, chip__dies=[3, 4], chip__mismatch=10) for draw in (1, 2, 1, 2)]
    experiment, trials, senses = champions[0].experiment, [TRIALS[n] for n in (0, 0, 1, 1)], np.full((6, 4), 0.4)
    paired = experiment.controller.build_paired(np.array([each.genome for each in champions]), trials, experiment.chip)
    alone = [
        each.batch(trial).act(senses[:, :1].copy(), 0.1, np.ones(1, bool))
        for each, trial in zip(champions, trials, strict=True)
    ]
    assert np.array_equal(paired.act(senses, 0.1, np.ones(4, bool)), np.hstack(alone))
    assert not np.array_equal(alone[:2], alone[2:])


def test_constrained_chips():
    genome = random_champion().genome
    circuit = decode(Fpta(width_um=8, length_um=2).placed(genome)[0])
    assert (set(circuit.width_um), set(circuit.length_um)) == ({8}, {2})
    assert not len(decode(random_champion(controller="routing").experiment.controller.placed(genome)[0]).cells)


@pytest.mark.parametrize(("die", "same"), [(0, True), (5, False)])
def test_a_circuit_replicates_in_the_other_half_only_without_mismatch(die, same):
    def commands(half, draw):
        champion = random_champion(draw=draw, controller__half=half, chip__dies=[die], trial__duration_s=2)
        return Evaluator(champion.experiment, AVOID, LocalBackend(1)).trajectory(champion.genome, TRIALS[:1])["left"][
            0, 0
        ]

    top, bottom = ([commands(half, draw) for draw in range(8)] for half in ("top", "bottom"))
    assert np.allclose(top, bottom, atol=1e-3) == same

"""The T-maze, and the networks that learn in it."""

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_sims.trials import Trial


class Chooser(evotick.Controller):
    """Drives up the stem and into an arm by the clock. It may shift after a loss."""

    def __init__(self, shifts):
        self.shifts, self.side, self.t_s, self.outcome = shifts, 1, 0.0, 0

    def act(self, seen):
        if self.outcome and not seen["reward"]:
            self.side, self.t_s = self.side * (-1 if self.shifts and self.outcome < 0 else 1), 0.0
        self.outcome, self.t_s = seen["reward"], self.t_s + seen.dt_s
        turn = self.side if 3.61 < self.t_s < 4.61 else 0
        return {"left": turn or 1, "right": -turn or 1}


def played(controller, **settings):
    return evotick.simulate(controller, "t-maze", trials=24, settings={"vary": {}} | settings)


@pytest.mark.parametrize("step_s", [0.2, 0.1])
def test_win_stay_lose_shift_misses_only_what_it_must(step_s):
    run = played(Chooser(shifts=True), **{"trial.step_s": step_s})
    assert (run.final("choices") == 20).all()
    assert {*run.final("right_choices")} == {17, 18}
    assert run.fitness.max() == 1


def test_always_going_one_way_is_right_half_the_time():
    run = played(Chooser(shifts=False))
    assert {*run["arm"].ravel()} == {0, 1}
    assert 0.4 < run.final("right_choices").mean() / 20 < 0.6


def test_contact_and_standing_still_choose_nothing():
    for speed in (0, 1):
        run = played(lambda _, speed=speed: {"left": speed, "right": speed})
        assert (run.final("rounds").min(), run.final("choices").max(), run.score) == (20, 0, 0)


def test_a_weight_changes_by_the_modulated_rule_and_only_then():
    champion = random_champion("t-maze", controller={"inputs": ["arm", "reward"]})
    kind = champion.experiment.controller
    genes = {
        ("left", "arm"): 0.5,
        ("left", "rate of arm"): 0.2,
        ("left", "rate of bias"): -1,
        ("modulator", "reward"): 2,
    }
    genes |= {("left", f"rule {term}"): value for term, value in zip("ABCD", (1, -2, 3, 0.5), strict=True)}
    genome = np.array([genes.get(name, 0.0) for name in kind.gene_names()])
    net = kind.build(genome[None], [Trial((0,))], None)
    born = dict(net.inspect())
    net.act(np.array([[0.8], [0.0]]), 0.1, np.ones(1, bool))
    assert net.inspect() == born
    net.act(np.array([[0.8], [-1.0]]), 0.1, np.ones(1, bool))
    x, y = 0.8, np.tanh(0.4)
    change = 0.1 * np.tanh(-2) * 5 * 0.2 * (x * y - 2 * x + 3 * y + 0.5)
    assert net.inspect() == pytest.approx(born | {"w_2_0": 0.5 + change})


def test_each_period_of_a_life_is_scored_by_its_own_rounds():
    options = {"schedule": [{"at_s": 85, "wheel_gains": [0, 0]}], "settings": {"vary": {}}, "recover": False}
    first, second = evotick.adapt(Chooser(shifts=True), "t-maze", fast=True, **options).periods
    assert first.fitness > 0.75
    assert second.fitness == 0

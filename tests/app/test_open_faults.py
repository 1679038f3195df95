"""Known faults, each with its right result. A test that starts to pass moves to where its subject is."""

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_evolution.envs.robots import lone_fleet
from evotick_sims.trials import Trial

pytestmark = pytest.mark.xfail(strict=True, raises=AssertionError)


def test_a_delay_shorter_than_a_step_is_the_delay_that_was_asked_for():
    exact = {"ir_noise": 0, "motor_noise": 0, "ir_steps": 0, "ir_rays": 1, "ir_curve": [[0, 1], [100, 0]]}
    arena = {"width_cm": 100, "height_cm": 100, "start_cm": [50, 50], "start_heading_deg": 0}
    experiment = random_champion(robot=exact | {"delay_s": 0.1}, arena=arena).experiment
    simulation = lone_fleet(experiment, Trial((1,)))(0.6)
    before = simulation.sense()[2, 0]
    simulation.drive(np.ones((2, 1)))
    assert simulation.sense()[2, 0] - before == pytest.approx(8 * 0.5 / 100)


def test_darker_walls_do_not_raise_the_score(avoider, tmp_path):
    (tmp_path / "dark.toml").write_text('[[change]]\nat_s = 100\nwall_colour = "black"')
    white, black = evotick.adapt(avoider.champion, fast=True, seconds=200, schedule=tmp_path / "dark.toml").periods
    assert black.fitness <= white.fitness


def test_a_robot_that_is_stopped_under_the_lamp_does_not_score_in_full(tmp_path):
    (tmp_path / "stop.toml").write_text("[[change]]\nwheel_gains = [0, 0]")
    champion = random_champion("light-switch", arena__start_cm=[6, 20], arena__switch={"centre_cm": [6, 20]})
    assert evotick.adapt(champion, fast=True, seconds=200, schedule=tmp_path / "stop.toml").fitness < 0.9

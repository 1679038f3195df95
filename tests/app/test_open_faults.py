"""Known faults, each with its right result. A test that starts to pass moves to where its subject is."""

import pytest

import evotick
from champions import random_champion

pytestmark = pytest.mark.xfail(strict=True, raises=AssertionError)


def test_darker_walls_do_not_raise_the_score(avoider, tmp_path):
    (tmp_path / "dark.toml").write_text('[[change]]\nat_s = 100\nwall_colour = "black"')
    white, black = evotick.adapt(avoider.champion, fast=True, seconds=200, schedule=tmp_path / "dark.toml").periods
    assert black.fitness <= white.fitness


def test_a_robot_that_is_stopped_under_the_lamp_does_not_score_in_full(tmp_path):
    (tmp_path / "stop.toml").write_text("[[change]]\nwheel_gains = [0, 0]")
    champion = random_champion("light-switch", arena__start_cm=[6, 20], arena__switch={"centre_cm": [6, 20]})
    assert evotick.adapt(champion, fast=True, seconds=200, schedule=tmp_path / "stop.toml").fitness < 0.9

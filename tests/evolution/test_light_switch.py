"""The rules that keep `light-switch` honest."""

import numpy as np
import pytest

import evotick

EXACT = {"vary": {}, "robot.motor_noise": 0, "arena.start_cm": [40, 20], "arena.start_heading_deg": 0}


def scripted(*legs):
    """Each leg is its seconds and its speed, of which 1 is 16 cm/s."""
    ends_s, speeds = np.cumsum([seconds for seconds, _ in legs]), [*(speed for _, speed in legs), 0]
    return lambda seen: dict.fromkeys(["left", "right"], speeds[np.searchsorted(ends_s, seen.t_s + 1e-6)])


def outcome(controller, settings={}):  # noqa: B006
    return evotick.evaluate(controller, "light-switch", trials=1, settings=EXACT | settings, workers=1)


TO_THE_LAMP = (0.8, 1), (2.4, -1)
THERE_AND_BACK = (13, 0), (2.4, 1), (2.4, -1)


def test_the_lamp_goes_out_and_one_visit_is_not_enough():
    run = evotick.simulate(scripted(*TO_THE_LAMP), "light-switch", trials=1, settings=EXACT)
    assert run.lit.sum() * run.step_s == pytest.approx(15)
    assert outcome(scripted(*TO_THE_LAMP)).success_rate == 0
    assert outcome(scripted(*TO_THE_LAMP, *THERE_AND_BACK)).success_rate == 1
    assert outcome(scripted(*TO_THE_LAMP), {"arena.lamp_s": 0}).success_rate == 1


def test_a_robot_that_ends_against_a_wall_fails():
    result = outcome(scripted(*TO_THE_LAMP, *THERE_AND_BACK, (14, 0), (3, -1)))
    assert (result.crash_rate, result.success_rate) == (1, 0)


def test_a_robot_that_is_parked_on_both_the_lamp_and_the_switch_scores_once():
    settings = EXACT | {"arena.start_cm": [15, 20], "arena.switch.centre_cm": [15, 20]}
    result = evotick.adapt(scripted(), "light-switch", fast=True, seconds=150, settings=settings)
    assert result.fitness == pytest.approx(0.1)


def test_a_wall_is_no_brake_in_a_live_run_either():
    settings = EXACT | {"arena.lamp.centre_cm": [0, 20], "arena.lamp_s": 0}
    braking = scripted((0.8, 1), (50, -1))
    assert evotick.adapt(braking, "light-switch", fast=True, settings=settings, recover=False).fitness < 0.02
    assert outcome(braking, settings | {"trial.contact_ends": False}).fitness > 0.9

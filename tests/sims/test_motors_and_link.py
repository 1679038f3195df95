"""Lag, slip, sliding, jitter and loss, against what can be worked out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evotick_sims.arena import Arena, Cylinder, Wall
from evotick_sims.robot import Robot
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial

RULER = {"ir_rays": 1, "ir_curve": ((0, 1), (1000, 0)), "ir_noise": 0, "ir_steps": 0}
HALL = Arena(1000, 100, start_cm=(10, 50), start_heading_deg=0)


def robots(step_s, arena=HALL, count=1, **robot):
    robot = Robot(**{"motor_noise": 0, "top_speed_cm_s": 10} | RULER | robot)
    return Simulation(WorldSettings(arena, robot, step_s), [Trial((1, n)) for n in range(count)])


def drive(simulation, left, right, steps=1):
    for _ in range(steps):
        simulation.drive(np.repeat([[left * 1.0], [right]], len(simulation.active), axis=1))


def sensed_x_cm(simulation):
    return 1000 - 6.5 - 1000 * (1 - simulation.sense()[simulation.senses.index("ir_front")])


@pytest.mark.parametrize("step_s", [0.01, 0.1, 0.6])
def test_a_lag_is_the_same_at_any_step(step_s):
    simulation = robots(step_s, motor_lag_s=0.3)
    drive(simulation, 1, 1, round(0.6 / step_s))
    assert simulation["x_cm"] == pytest.approx(10 + 10 * (0.6 - 0.3 * (1 - math.exp(-2))))
    drive(simulation, 0, 0, round(12 / step_s))
    assert simulation["x_cm"] == pytest.approx(16)  # It coasts by as much as it was late.


def test_a_wheel_that_slips_turns_as_fast_and_goes_less_far():
    simulation = robots(0.1, count=200, wheel_slip=0.2)
    drive(simulation, 1, 1, 10)
    assert (simulation["left_wheel"] == 1).all()
    assert simulation["x_cm"].mean() == pytest.approx(18, abs=0.1)
    assert simulation["heading_rad"].std() > 0.03


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_robot_slides_along_a_wall_by_its_share(share):
    simulation = robots(0.5, Arena(1000, 100, start_cm=(10, 6.5), start_heading_deg=-60), wall_sliding=share)
    drive(simulation, 1, 1, 4)
    assert [*simulation["x_cm"], *simulation["y_cm"]] == pytest.approx([10 + share * 10, 6.5], abs=1e-4)
    assert simulation["touching"]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(5, 200))
def test_a_robot_that_slides_never_enters_an_obstacle(seed, speed_cm_s):
    stream = np.random.default_rng(seed)
    cylinders = tuple(Cylinder(tuple(stream.uniform(0, 100, 2)), stream.uniform(0.5, 8)) for _ in range(6))
    arena = Arena(100, 100, walls=(Wall(tuple(map(tuple, stream.uniform(0, 100, (3, 2))))),), cylinders=cylinders)
    simulation, touches = robots(0.5, arena, 16, wall_sliding=1, top_speed_cm_s=speed_cm_s), 0
    for _ in range(60):
        simulation.drive(stream.uniform(0.7, 1, (2, 16)))
        assert arena.gaps_cm(simulation["x_cm"] + 1j * simulation["y_cm"]).min() > 6.5 - 1e-6
        touches += simulation["touching"].sum()
    assert touches > 50


@pytest.mark.parametrize("step_s", [0.05, 0.5])
def test_jitter_makes_readings_late_by_up_to_its_size_and_never_puts_them_out_of_order(step_s):
    simulation, ages_s, last_cm = robots(step_s, count=50, delay_s=0.2, jitter_s=0.3), [], 0
    drive(simulation, 1, 1, round(1 / step_s))
    for _ in range(40):
        drive(simulation, 1, 1)
        assert (sensed_x_cm(simulation) >= last_cm).all()
        ages_s.append((simulation["x_cm"] - (last_cm := sensed_x_cm(simulation))) / 10)
    assert [np.min(ages_s), np.max(ages_s)] == pytest.approx([0.21, 0.48], abs=0.025)


def test_lost_readings_and_commands_leave_the_last_ones_in_force():
    simulation, stale, missed = robots(0.1, count=100, packet_loss=0.3), [], []
    for step in range(40):
        before_cm, before = sensed_x_cm(simulation), simulation["left_wheel"].copy()
        drive(simulation, command := 1 - step / 40 * (1 if step % 2 else 0.5), command)
        is_fresh = np.isclose(sensed_x_cm(simulation), simulation["x_cm"])
        is_obeyed = np.isclose(simulation["left_wheel"], round(command * 20) / 20)
        assert (is_fresh | (sensed_x_cm(simulation) == before_cm)).all()
        assert (is_obeyed | (simulation["left_wheel"] == before)).all()
        stale.append(1 - is_fresh.mean())
        missed.append(1 - is_obeyed.mean())
    assert [np.mean(stale[10:]), np.mean(missed[10:])] == pytest.approx([0.3, 0.25], abs=0.06)

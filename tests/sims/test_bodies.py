"""Robots that are not discs, and their encoders."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

import evotick
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.arena import Arena, Cylinder, Wall
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial

EXACT = {"robot": "thymio", "vary": {}, "robot.motor_noise": 0, "robot.ir_noise": 0, "robot.jitter_s": 0}
THYMIO = load_experiment("avoid", EXACT).robot
CORNERS = np.array(THYMIO.outline_cm) @ [1, 1j]
RIM = np.linspace(CORNERS, np.roll(CORNERS, -1), 200).ravel()


def placed(arena, x_cm, y_cm, heading_deg, robot=THYMIO):
    simulation = Simulation(WorldSettings(arena, robot, 0.2), [Trial((0,))])
    simulation.set_down(np.array([[x_cm], [y_cm], [np.radians(heading_deg)]]))
    return simulation


def driven(simulation, left, right, steps):
    touches = [simulation.drive(np.array([[left], [right]], float)) and simulation["touching"][0] for _ in range(steps)]
    return any(touches)


@pytest.mark.parametrize(("heading_deg", "drive", "reach_cm"), [(0, 1, 8), (180, -1, 3)])
def test_it_stops_where_its_outline_meets_a_wall(heading_deg, drive, reach_cm):
    simulation = placed(Arena(100, 100), 80, 50, heading_deg)
    assert driven(simulation, drive, drive, 20)
    assert (simulation["x_cm"][0], simulation["y_cm"][0]) == pytest.approx((100 - reach_cm, 50), abs=1e-4)


def test_it_passes_a_gap_that_its_circle_would_not_and_touches_by_turning_in_it():
    corridor = Arena(200, 100, walls=(Wall(((50, 44.2), (150, 44.2))), Wall(((50, 55.8), (150, 55.8)))))
    simulation = placed(corridor, 30, 50, 0)
    assert not driven(simulation, 1, 1, 40)
    assert driven(simulation, -1, 1, 10)
    assert abs(simulation["heading_rad"][0]) < 0.2


@given(st.integers(0, 1000), st.sampled_from([0, 0.5, 1]))
def test_its_outline_never_enters_an_obstacle_and_a_touch_is_a_real_one(seed, sliding):
    posts = Cylinder((30, 15), 0.3), Cylinder((12, 30), 5)
    arena = Arena(45, 45, walls=(Wall(((30, 45), (33, 33))), Wall(((0, 8), (8, 6)), 2)), cylinders=posts)
    simulation = placed(arena, 20, 17, seed, structs.replace(THYMIO, wall_sliding=sliding, top_speed_cm_s=30))
    for wheels in np.random.default_rng(seed).uniform(-0.6, 1, (20, 2)):
        was_cm = complex(simulation["x_cm"][0], simulation["y_cm"][0])
        touched = driven(simulation, *wheels, 1)
        place_cm, facing = (
            complex(simulation["x_cm"][0], simulation["y_cm"][0]),
            np.exp(1j * simulation["heading_rad"][0]),
        )
        assert arena.gaps_cm(place_cm + RIM * facing).min() > -1e-6
        assert all(0 <= each <= 45 for corner in place_cm + CORNERS * facing for each in (corner.real, corner.imag))
        assert all(arena.gaps_cm(place_cm + share * RIM * facing).min() > 0 for share in (0.3, 0.6, 0.9))
        assert not touched or arena.gaps_cm(was_cm) < THYMIO.radius_cm + 6


def test_a_sensor_measures_from_where_it_is_and_in_the_way_that_it_faces():
    one_ray = structs.replace(THYMIO, ir_rays=1, ir_steps=0)
    simulation = placed(Arena(100, 100), 86.05, 50, 0, one_ray)
    readings = dict(zip(simulation.senses, simulation.sense()[:, 0], strict=True))
    gaps_cm = [6, 6.45 / np.cos(np.radians(20)), 7.75 / np.cos(np.radians(40))]
    expected = np.interp(gaps_cm, *np.transpose(THYMIO.ir_curve))
    assert [readings[name] for name in ("ir_0", "ir_right_20", "ir_left_40")] == pytest.approx(expected)
    assert [readings[name] for name in evotick.IR_NAMES] == pytest.approx([0, *expected[[2, 0, 2]], 0, 0])


def test_encoders_read_the_wheels_and_not_the_commands():
    settings = EXACT | {"robot.wheel_gains": [0.5, 1], "trial.duration_s": 1}
    run = evotick.simulate(lambda _: {"left": 1, "right": -1}, trials=1, settings=settings)
    assert np.array([run["wheel_left"][:, 0], run["wheel_right"][:, 0]]).tolist() == [[0] + [0.5] * 4, [0] + [-1] * 4]
    with pytest.raises(evotick.InputError, match="'wheel_left' is not a sense here"):
        load_experiment("avoid", {"controller": {"kind": "mlp", "inputs": ["wheel_left"]}})


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("robot.outline_cm=[[3,3],[3,-3],[-3,-3],[-3,3]]", "anticlockwise"),
        ("robot.outline_cm=[[3,3],[0,1],[-3,3],[-3,-3],[3,-3]]", "convex"),
        ("robot.outline_cm=[[3,3],[1,3],[1,1]]", r"round \[0, 0\]"),
        ("robot.outline_cm=[[3,0],[-3,0]]", "convex"),
        ("robot.radius_cm=6", "must be 8.004 or more"),
        ("robot.ir_places_cm=[[1,1]]", "hold 7 places"),
        ("robot.ir_angles_deg=[]", "only if a lidar stands in"),
    ],
)
def test_an_impossible_body_is_refused(setting, cause):
    with pytest.raises(evotick.InputError, match=cause):
        load_experiment("avoid", ["robot=thymio", setting])

"""The simulated lidar, and that a real scan is pooled in the same way."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

import evotick
from evotick_drivers.robots.ros2 import model
from evotick_drivers.robots.ros2.scans import levels_of
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.arena import Arena, Cylinder, Wall
from evotick_sims.sensors.lidar import Lidar
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial

BURGER = load_experiment("avoid", {"robot": "turtlebot3", "robot.jitter_s": 0}).robot


def scanned(arena, lidar, trial=0, wanted=("beam_0",)):
    robot = structs.replace(BURGER, sensors=(lidar,))
    simulation = Simulation(WorldSettings(arena, robot, 0.2, wanted=wanted), [Trial((trial,))])
    return simulation, dict(zip(simulation.senses, simulation.sense()[:, 0].tolist(), strict=True))


def scan_of(ranges_m, first_rad=0.0, step_rad=None, limits_m=(0.1, 3.5)):
    step_rad = 2 * np.pi / len(ranges_m) if step_rad is None else step_rad
    fields = {"angle_min": np.float32(first_rad), "angle_increment": np.float32(step_rad), "ranges": ranges_m}
    return SimpleNamespace(
        **{key: np.asarray(value).tolist() for key, value in fields.items()},
        range_min=limits_m[0],
        range_max=limits_m[1],
    )


@given(st.integers(0, 10**6), st.sampled_from([13, 64, 360, 1440]), st.floats(-180, 180))
def test_each_beam_ends_at_the_first_surface(seed, beams, heading_deg):
    stream = np.random.default_rng(seed)
    walls = tuple(Wall(tuple(map(tuple, stream.uniform(0, 400, (2, 2)))), stream.choice([0, 8])) for _ in range(6))
    cylinders = tuple(Cylinder(tuple(stream.uniform(0, 400, 2)), stream.uniform(1, 30)) for _ in range(6))
    lidar = Lidar(beams, 4, 0, 250, (-3, 2), heading_deg, noise_cm=0)
    simulation, readings = scanned(arena := Arena(400, 400, walls=walls, cylinders=cylinders), lidar, seed)
    facing = np.exp(1j * simulation["heading_rad"][0])
    origin = complex(simulation["x_cm"][0], simulation["y_cm"][0]) + (-3 + 2j) * facing
    ways = facing * np.exp(1j * (np.radians(heading_deg) + 2 * np.pi * np.arange(beams) / beams))
    marched_cm = np.zeros(beams)  # A step as long as the gap can pass nothing.
    for _ in range(60):
        gaps_cm = arena.gaps_cm(origin + marched_cm * ways)
        marched_cm += gaps_cm * (marched_cm < 260) * (gaps_cm > 1e-7)
    ranges_cm = np.array([readings[f"beam_{n}"] for n in range(beams)])
    assert np.all(ranges_cm > np.minimum(marched_cm, 250) - 0.05)
    arrived = (np.abs(gaps_cm) < 1e-6) & (marched_cm < 249.9)
    assert ranges_cm[arrived] == pytest.approx(marched_cm[arrived], abs=0.05)


@given(st.integers(0, 1000), st.sampled_from([8, 100, 360, 1440]), st.integers(1, 8), st.sampled_from([0, 90, -37.5]))
def test_a_scan_off_the_wire_gives_the_simulators_senses(trial, beams, sectors, heading_deg):
    lidar = Lidar(beams, sectors, heading_deg=heading_deg)
    _, readings = scanned(Arena(60, 300), lidar, trial)
    scan = scan_of([readings[f"beam_{n}"] / 100 for n in range(beams)])
    live = levels_of(scan, lidar.pooling_on(BURGER))
    assert live == pytest.approx({name: readings[name] for name in live})
    quick = scanned(Arena(60, 300), lidar, trial, wanted=())[1]
    assert quick == pytest.approx({name: readings[name] for name in evotick.IR_NAMES})


def test_sectors_run_anticlockwise_from_ahead_however_the_lidar_is_turned():
    room = Arena(900, 900, start_cm=(450, 880), start_heading_deg=0)
    for heading_deg in (0, 90):
        readings = scanned(
            room, Lidar(sectors=8, place_cm=(0, 0), heading_deg=heading_deg, noise_cm=0), wanted=["lidar_0"]
        )[1]
        assert [350 * (1 - readings[f"lidar_{n}"]) for n in (2, 6)] == pytest.approx([20, 350], abs=0.01)
        assert readings["ir_left"] > 0.2 > readings["ir_right"] == readings["ir_front"] == 0


def test_beside_infrared_sensors_it_only_adds_its_sectors():
    settings = {"robot.sensors": [{"kind": "lidar", "sectors": 4}], "trial.duration_s": 2}
    runs = [
        evotick.simulate(lambda _: {"left": 1, "right": 1}, settings=each)
        for each in (settings, {"trial.duration_s": 2})
    ]
    assert np.array_equal(runs[0].ir, runs[1].ir)
    assert runs[0]["lidar_3"][0].min() > 0.5


def test_a_real_scan_may_run_backwards_cover_part_of_the_circle_and_have_holes():
    ranges_m = np.full(181, 3.0)
    ranges_m[[10, 11, 12, 13, 14]] = 0, np.nan, np.inf, 0.05, 9
    ranges_m[[0, 180]] = 0.7, -np.inf
    levels = levels_of(scan_of(ranges_m, np.pi / 2, -np.pi / 180), model.POOLING)
    assert [levels[f"lidar_{n}"] for n in (3, 2, 0, 9, 6)] == pytest.approx([0.8, 1 / 7, 1 / 7, 1, 0])
    assert [levels[name] for name in evotick.IR_NAMES] == [0, 0, 0, 0, 1, 0]


@given(st.lists(st.floats(width=32), max_size=30), *[st.floats(width=32)] * 4)
def test_any_scan_gives_levels_or_a_device_error(ranges_m, first_rad, step_rad, least_m, most_m):
    for scan in (scan_of(ranges_m, first_rad, step_rad, (least_m, most_m)), scan_of(ranges_m, first_rad, 0.2)):
        try:
            levels = levels_of(scan, model.POOLING)
        except evotick.DeviceError as error:
            assert "garbled" in str(error)
        else:
            assert all(0 <= level <= 1 for level in levels.values())


@pytest.mark.parametrize(
    ("lidar", "cause"),
    [
        ({"beams": 1441}, "<= 1440"),
        ({"beams": 8}, "as many beams as sectors"),
        ({"place_cm": [30, 0]}, "within the robot"),
    ],
)
def test_an_impossible_lidar_is_refused(lidar, cause):
    with pytest.raises(evotick.InputError, match=cause):
        evotick.simulate(lambda _: {"left": 0, "right": 0}, settings={"robot.sensors": [{"kind": "lidar"} | lidar]})

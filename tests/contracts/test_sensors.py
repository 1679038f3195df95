"""What holds for every sensor."""

import copy

import numpy as np
import pytest
from msgspec import structs

from evotick_evolution.runs.loading import load_experiment
from evotick_runtime.perception.filters import FILTER_BITS
from evotick_sims.arena import Zone
from evotick_sims.rules import Lamp
from evotick_sims.sensors.base import Sensor
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.sensors.panorama.sensor import VisualFilters
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial
from own_parts import Wobbly

NAMES = ["Infrared", "Light", "LineCamera", "VisualFilters", "Variables", "Encoders", "FittedLidar", "Wobbly"]
MORE = {"robot.sensors": [Wobbly(), {"kind": "lidar", "range_cm": 90}], "robot.encoders": True}
TRIALS = [Trial((1, number)) for number in range(3)]
pytestmark = pytest.mark.parametrize("name", NAMES)


def simulation_of(trials=TRIALS, copies=1, **robot):
    maze = load_experiment("maze", {"robot.line_camera_deg": 90, "robot.dead_sensors": []} | MORE)
    arena = structs.replace(
        maze.arena, lamp=Zone((10, 10)), switch=Zone((42, 45), 12), start_cm=(42, 30), start_heading_deg=80
    )
    genes = np.tile(np.random.default_rng(0).integers(0, 2, FILTER_BITS), (copies, 1))
    wanted, filters = [*maze.robot.channels(), "lit"], [VisualFilters(Camera(), genes)]
    return Simulation(
        WorldSettings(arena, structs.replace(maze.robot, **robot), 0.5, False, wanted, [Lamp()], filters),
        trials,
        copies,
    )


def readings_of(simulation, name, steps=12):
    sensor = next(each for each in simulation.sensors if type(each).__name__ == name)
    rows, history = [simulation.senses.index(channel) for channel in sensor.channels], []
    for _ in range(steps):
        history.append(simulation.sense()[rows])
        simulation.drive(np.tile([[0.9], [1.0]], len(simulation.active)))
    return np.array(history), sensor


def test_none_of_ours_is_left_out(name):
    simulation_of()
    assert {each.__name__ for each in Sensor.__subclasses__() if each.__module__.startswith("evotick")} < {
        *NAMES,
        "Lidar",
    }


def test_it_responds_within_its_limits(name):
    readings, sensor = readings_of(simulation_of(), name)
    assert sensor.limits[0] <= readings.min() <= readings.max() <= sensor.limits[1]
    assert np.ptp(readings, axis=0).max() > 0.1


def test_a_robot_reads_the_same_alone_and_in_any_batch(name):
    together, alone = (readings_of(each, name)[0] for each in (simulation_of(copies=2), simulation_of(TRIALS[1:2])))
    assert np.array_equal(together[..., 4], alone[..., 0])


def test_a_delay_only_makes_it_late(name):
    prompt, late = (readings_of(simulation_of(delay_s=delay_s), name)[0] for delay_s in (0, 1.0))
    assert np.array_equal(late, prompt[[0, 0, *range(10)]])


def test_a_copy_reads_its_own_robots(name):
    twin = copy.deepcopy(original := simulation_of(delay_s=0.7))
    assert np.array_equal(readings_of(twin, name)[0], readings_of(original, name)[0])

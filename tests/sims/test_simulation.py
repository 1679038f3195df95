import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from evotick_evolution.runs.loading import load_experiment
from evotick_runtime.errors import InputError
from evotick_sims import geometry, scene
from evotick_sims.arena import Arena, Cylinder, Wall, Zone
from evotick_sims.robot import Robot
from evotick_sims.rules import arena_rules
from evotick_sims.sensors.ir_table import parse_ir_table
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial
from evotick_sims.world import clearance_cm, world_for

EXACT = {"motor_noise": 0, "ir_noise": 0, "ir_steps": 0, "light_noise": 0, "top_speed_cm_s": 10}
RULER = {"ir_rays": 1, "ir_curve": ((0, 1), (100, 0))}


def one_robot(x_cm, y_cm=25, heading_deg=0, step_s=1.0, arena=(), wanted=(), **robot):
    room = Arena(
        **{"width_cm": 50, "height_cm": 50} | dict(arena),
        start_cm=(x_cm, y_cm),
        start_heading_deg=heading_deg,
    )
    return Simulation(
        WorldSettings(room, Robot(**EXACT | robot), step_s, wanted=wanted, rules=arena_rules(room)), [Trial((1,))]
    )


def drive(simulation, left, right):
    simulation.drive(np.array([[left], [right]], float))
    return simulation.state[[scene.X_CM, scene.Y_CM], 0].tolist()


def reading(simulation, name):
    return simulation.sense()[simulation.senses.index(name), 0]


def gap_cm(simulation):
    return 100 * (1 - reading(simulation, "ir_front"))


@pytest.mark.parametrize(("x_cm", "expected_cm"), [(43.4, 0.1), (43.5, 0.0)])
def test_a_ray_never_starts_beyond_a_near_wall(x_cm, expected_cm):
    assert gap_cm(one_robot(x_cm, **RULER)) == pytest.approx(expected_cm, abs=1e-6)


def test_the_default_sensor_is_the_mean_of_five_rays():
    gaps_cm = 15 / np.cos(0.218 * np.arange(-2, 3)) - 6.5
    assert reading(one_robot(35), "ir_front") == pytest.approx(np.mean((15 - gaps_cm) / 11))
    assert reading(one_robot(35, arena={"reflectance": 0.5}), "ir_front") == pytest.approx(np.mean((15 - gaps_cm) / 22))


def test_a_fast_robot_stops_at_the_wall_and_can_back_away():
    assert drive(one_robot(20, top_speed_cm_s=100), 1, 1)[0] == pytest.approx(43.5)
    simulation = one_robot(40)
    assert drive(simulation, 1, 1)[0] == pytest.approx(43.5)
    assert simulation.state[scene.TOUCHING, 0]
    assert drive(simulation, -1, -1)[0] == pytest.approx(33.5)


def test_a_start_in_a_wall_is_refused():
    with pytest.raises(InputError, match="overlaps"):
        one_robot(48)


def test_headings_are_degrees_and_arcs_are_exact():
    assert drive(one_robot(20, 20, 90), 1, 1) == pytest.approx([20, 30])
    assert drive(one_robot(20, 20, step_s=math.pi / 2), 0, 1) == pytest.approx([25, 25])


@pytest.mark.parametrize(("command", "moved_cm"), [(0.2, 0), (-0.2, 0), (0.25, 2.5), (math.nan, 0), (7, 10)])
def test_the_deadband_and_the_limits(command, moved_cm):
    assert drive(one_robot(20, deadband=4), command, command)[0] == pytest.approx(20 + moved_cm)


def test_a_delay_advances_with_steps_and_not_with_reads():
    simulation, seen = one_robot(83.5, step_s=1, delay_s=2, arena={"width_cm": 100, "height_cm": 300}, **RULER), []
    for _ in range(5):
        seen.append((gap_cm(simulation), gap_cm(simulation)))
        drive(simulation, -1, -1)
    assert pytest.approx(np.array([[10, 10, 10, 20, 30]] * 2)) == np.array(seen).T


@pytest.mark.parametrize(("delay_s", "moved_cm"), [(0.1, [5, 11, 17]), (0.6, [0, 6, 12]), (0.8, [0, 4, 10])])
def test_a_delay_is_the_one_asked_for_whatever_the_step(delay_s, moved_cm):
    simulation = one_robot(13.5, step_s=0.6, delay_s=delay_s, **RULER)
    assert [0 * drive(simulation, 1, 1)[0] + 30 - gap_cm(simulation) for _ in range(3)] == pytest.approx(moved_cm)
    assert simulation["x_cm"] == pytest.approx([13.5 + 18])


@pytest.mark.parametrize("alone", [False, True])
def test_nothing_in_the_delay_outlives_a_trial(alone):
    simulation = one_robot(13.5, delay_s=2, **RULER)
    drive(simulation, 1, 1), drive(simulation, 1, 1), drive(simulation, 1, 1)
    simulation.restart(np.array([True]), [Trial((2,))]) if alone else simulation.set_down(np.array([[13.5], [25], [0]]))
    assert [gap_cm(simulation) + 0 * drive(simulation, 0, 0)[0] for _ in range(3)] == pytest.approx([30] * 3)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.floats(1, 300))
def test_no_drive_ends_inside_an_obstacle(seed, speed_cm_s):
    stream = np.random.default_rng(seed)
    walls = tuple(Wall(tuple(map(tuple, stream.uniform(0, 200, (2, 2)).tolist()))) for _ in range(4))
    arena = Arena(200, 200, walls=walls, cylinders=(Cylinder((60, 60), 0.1),))
    trials = [Trial((seed, index)) for index in range(8)]
    simulation, world = (
        Simulation(WorldSettings(arena, Robot(top_speed_cm_s=speed_cm_s), 0.5), trials),
        world_for([arena] * len(trials), 400, trials, 1, 0),
    )
    world = world._replace(obstacles=world.obstacles[0])
    for _ in range(30):
        simulation.drive(stream.uniform(-0.5, 1, (2, 8)))
        assert min(clearance_cm(world, x, y) for x, y in simulation.inspect()[:2].T) > 6.5 - 1e-6


@pytest.mark.parametrize(
    ("obstacles", "is_lit"),
    [
        ({"walls": (Wall(((200, 0), (200, 50))),)}, False),
        ({"cylinders": (Cylinder((385, 26), 2),)}, False),
        ({"cylinders": (Cylinder((30, 24), 2),)}, False),
        ({"cylinders": (Cylinder((200, 28), 2),)}, True),
        ({"walls": (Wall(((395, 0), (395, 50))),)}, True),
        ({"walls": (Wall(((392, 0), (392, 50)), 4),)}, True),
    ],
    ids=["wall", "near the lamp", "near the robot", "beside", "behind the lamp", "the lamp's own wall"],
)
def test_an_obstacle_casts_a_shadow(obstacles, is_lit):
    room = {"width_cm": 400, "lamp": Zone((390, 25), 100)}
    clear, shaded = (reading(one_robot(10, arena=room | more), "light_front") for more in ({}, obstacles))
    assert clear > 0.2
    assert shaded == clear * is_lit


def test_each_trial_of_the_maze_moves_and_tints_its_cylinders():
    arena, trials = load_experiment("maze").arena, [Trial((1, number)) for number in range(300)]
    world = world_for([arena] * len(trials), 20, trials, 1)
    cylinders = world.obstacles[:, world.solids - len(arena.cylinders) : world.solids]
    shifts_cm = cylinders[..., geometry.X : geometry.Y + 1] - [each.centre_cm for each in arena.cylinders]
    tints = cylinders[:, 0, geometry.RED : geometry.BLUE + 1] / arena.cylinders[0].colour - 1
    for draws, reach in ((shifts_cm, 3), (tints, 0.2)):
        assert draws.min(axis=0) == pytest.approx(-reach, rel=0.05)
        assert draws.max(axis=0) == pytest.approx(reach, rel=0.05)


def test_the_switch_lights_the_lamp_for_good():
    simulation = one_robot(20, arena={"lamp": Zone((0, 25)), "switch": Zone((35, 25), 6)})
    assert reading(simulation, "light_rear") == 0
    drive(simulation, 1, 1)
    far = reading(simulation, "light_rear")
    drive(simulation, -1, -1)
    assert reading(simulation, "light_rear") > far > reading(simulation, "light_front") > 0


def test_the_line_camera_sees_the_stripe_on_the_side_where_it_is():
    simulation = one_robot(10, 20, arena={"switch": Zone((50, 25), 5)}, line_camera_deg=36, wanted=["pixel_0"])
    dark = np.flatnonzero(simulation.sense()[-64:, 0] < 0.5)
    bearings_deg = 18 - (dark[[0, -1]] + 0.5) * 36 / 64
    assert bearings_deg == pytest.approx(np.degrees(np.arctan([7.5 / 40, 2.5 / 40])), abs=0.6)


def beside_a_wall(robot, table):
    """The robot's own sensors at each of a table's gaps and bearings."""
    gaps_cm, bearings = np.indices((table.gaps, table.bearings)).reshape(2, -1)
    simulation = Simulation(
        WorldSettings(Arena(100, 100), structs.replace(robot, ir_noise=0), 1.0), [Trial((1,))], len(gaps_cm)
    )
    x_cm = 100 - robot.radius_cm - table.first_gap_cm - table.gap_step_cm * gaps_cm
    simulation.set_down(np.array([x_cm, 50 + 0 * x_cm, bearings * math.tau / table.bearings]))
    return simulation.sense()[6:14].T.reshape(table.values().shape)


def test_a_table_of_readings_becomes_the_sensor_model(tmp_path):
    values = np.random.default_rng(0).uniform(0, 1, (3, 12, 8)).round(3)
    blocks = [
        f"TURN {k}\r\n" + "".join(" ".join(map(str, row)) + "\r\n" for row in block) for k, block in enumerate(values)
    ]
    (tmp_path / "wall.sample").write_text("8 12 3 5 10\r\n" + "".join(blocks) + "END\r\n")
    (tmp_path / "mine.toml").write_text('model = "khepera"\nir_wall_table = "wall.sample"')
    robot = load_experiment("avoid", {"robot": tmp_path / "mine.toml"}).robot
    assert beside_a_wall(robot, robot.ir_wall_table)[:2] == pytest.approx(values[:2], abs=2e-3)


def test_the_kheperas_rays_are_near_real_readings(outside_data):
    table = parse_ir_table((outside_data / "khepera_ir/khepera-wall.sample").read_text())
    errors = beside_a_wall(load_experiment("light-switch").robot, table) - table.values()
    print("root mean square error", np.sqrt(np.mean(errors**2)), "beside", np.sqrt(np.mean(table.values() ** 2)))
    assert np.sqrt(np.mean(errors**2)) < 0.12

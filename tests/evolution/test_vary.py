"""`[vary]` and `[[change]]`."""

import numpy as np
import pytest
from msgspec import structs

import evotick
from champions import random_champion
from evotick import InputError
from evotick.commands.evaluate import evaluation_trials
from evotick_evolution.envs.quantities import quantities
from evotick_evolution.envs.vary import _WITHIN_A_BATCH, drawn
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.tasks.registry import task_named

POST = {"centre_cm": [40, 40], "radius_cm": 5}
SPREADS = {
    "robot.top_speed_cm_s": [4, 12],
    "robot.wheel_base_cm": [8, 12],
    "robot.deadband": [0, 12],
    "robot.wheel_gains": [[0.5, 1], [1, 1.5]],
    "robot.motor_noise": [0, 0.2],
    "robot.motor_lag_s": [0, 1],
    "robot.wheel_slip": {"choice": [0, 0.3]},
    "robot.wall_sliding": [0, 1],
    "robot.ir_gain": [0.3, 2],
    "robot.ir_noise": {"choice": [0, 0.1]},
    "robot.delay_s": [0, 1.5],
    "robot.jitter_s": {"choice": [0, 1]},
    "robot.packet_loss": {"choice": [0, 0.5]},
    "arena.reflectance": [0.1, 1],
    "arena.start_cm": [[10, 10], [20, 20]],
    "arena.start_heading_deg": [0, 90],
    "arena.walls": {"choice": [[], [{"points_cm": [[0, 50], [60, 50], [60, 20]]}]]},
    "arena.cylinders": {"choice": [[], [POST], [POST, POST | {"centre_cm": [20, 70]}]]},
    "arena.cylinders.radius_cm": [2, 9],
    "arena.cylinder_shift_cm": [0, 9],
    "arena.cylinder_tint": [0, 1],
    "arena.obstacle_offset_cm": [-9, 9],
    "arena.obstacles_mirrored": {"choice": [False, True]},
    "camera.delay_s": [0, 2],
    # The rest are simulated apart.
    "robot.radius_cm": [4, 8],
    "robot.dead_sensors": {"choice": [[], ["ir_left", "ir_rear"]]},
    "robot.ir_angles_deg": [[80, 35, -10, -55, -100, 170], [100, 55, 10, -35, -80, 190]],
    "arena.width_cm": [85, 120],
    "arena.target.centre_cm": [[10, 114], [70, 114]],
    "camera.pixel_noise": [0, 60],
    "chip.temperature_c": [-40, 120],
    "chip.corner": {"choice": ["FS", "SF"]},
}


def forward(_senses):
    return {"left": 1, "right": 1}


def test_every_setting_that_varies_within_a_batch_is_tried_here():
    assert {tuple(key.split(".")) for key in SPREADS} >= _WITHIN_A_BATCH


@pytest.mark.parametrize("key", SPREADS)
def test_a_trial_in_a_batch_goes_as_it_would_alone_with_the_values_that_it_drew(key):
    kind = "fpta" if key.startswith("chip") else "mlp"
    beside_a_wall = {"arena.start_cm": [6.6, 20]} if key.endswith("sliding") else {}
    settings = {"vary": {}, f"vary.{key}": SPREADS[key], "trial.contact_ends": False, "controller": kind}
    champion = random_champion("maze", 2, **settings | beside_a_wall, trial__duration_s=30, robot__top_speed_cm_s=20)
    experiment, trials = champion.experiment, evaluation_trials(6, 0)

    def inputs_and_fitness(scenario, some):
        with LocalBackend(1) as backend:
            evaluate = Evaluator(scenario, task_named("maze"), backend)
            fitness = evaluate([champion.genome] * 2, some).fitness[1]
            run = evaluate.trajectory(champion.genome, some)
        return np.vstack([*run.inputs, *run.commands, run.x_cm, fitness])

    together = inputs_and_fitness(experiment, trials)
    assert np.array_equal(together, np.hstack([inputs_and_fitness(drawn(experiment, each), [each]) for each in trials]))
    assert not np.array_equal(together, inputs_and_fitness(structs.replace(experiment, vary={}), trials))


def test_draws_fill_their_range_and_do_not_depend_on_what_else_varies():
    experiment = load_experiment("avoid", {"vary.robot.deadband": [2, 4]})
    robots = [drawn(experiment, trial).robot for trial in evaluation_trials(400, 0)]
    assert {robot.deadband for robot in robots} == {2, 3, 4}
    assert np.histogram([robot.motor_lag_s for robot in robots], 4, (0, 0.3))[0] == pytest.approx([100] * 4, abs=30)
    assert abs(np.corrcoef(np.transpose([robot.wheel_gains for robot in robots]))[0, 1]) < 0.15
    fewer = load_experiment("avoid", {"robot.wheel_gains": [1, 1]})
    assert drawn(fewer, evaluation_trials(1, 0)[0]).robot.motor_lag_s == robots[0].motor_lag_s


@pytest.mark.parametrize("task", ["avoid", "homing", "maze", "light-switch", "predator-prey"])
def test_each_task_varies_its_robot_by_default(task):
    assert {"robot.motor_lag_s", "robot.wheel_gains"} <= load_experiment(task).vary.keys()


def test_a_setting_that_is_given_stops_varying(tmp_path):
    (tmp_path / "robot.toml").write_text("motor_lag_s = 0.2")
    (tmp_path / "own.toml").write_text('task = "avoid"\nrobot = "robot.toml"')
    (tmp_path / "arena.toml").write_text("width_cm = 90\nheight_cm = 120\ntarget = { centre_cm = [9, 120] }")
    champion = random_champion("maze")
    for experiment in (
        load_experiment(tmp_path / "own.toml"),
        load_experiment("avoid", ["robot.motor_lag_s=0.2"]),
        champion.changed({"robot": {"motor_lag_s": 0.2}}).experiment,
    ):
        assert drawn(experiment, evaluation_trials(1, 0)[0]).robot.motor_lag_s == 0.2
        assert "robot.wheel_gains" in experiment.vary
    for settings in ({"arena": tmp_path / "arena.toml"}, {"arena.cylinders": [POST]}):
        assert not any(key.startswith("arena") for key in champion.changed(settings).experiment.vary)
    assert champion.changed({"robot": "epuck"}).experiment.vary == champion.experiment.vary
    assert champion.changed(["vary={}"]).experiment.vary == champion.changed(["vary=false"]).experiment.vary == {}


@pytest.mark.parametrize(
    "text",
    [
        '[vary]\n"robot.delay_s" = [0, 1]\n"arena.reflectance" = { choice = [0.5, 1] }',
        "[vary]\nrobot.delay_s = [0.0, 1.0]\narena.reflectance.choice = [0.5, 1]",
        "[vary.robot]\ndelay_s = [0, 1]\n[vary.arena.reflectance]\nchoice = [0.5, 1]",
    ],
)
def test_every_way_to_write_it_means_the_same_and_survives_a_run(text, tmp_path):
    (file := tmp_path / "own.toml").write_text(f'task = "avoid"\ncontroller = "mlp"\ntrial.duration_s = 2\n{text}')
    expected = load_experiment("avoid").vary | {"robot.delay_s": [0, 1], "arena.reflectance": {"choice": [0.5, 1]}}
    for generations, source in ((1, file), (2, tmp_path / "run/experiment.toml")):
        evotick.evolve(source, out=tmp_path / "run", generations=generations, workers=1, progress=False)
        assert evotick.load_champion(tmp_path / "run").experiment.vary == expected


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("vary.search.population=[2,9]", "`search.population` is not a physical quantity"),
        ("vary.trial.step_s=[0.1,0.2]", "`trial.step_s` is not a physical quantity"),
        ("vary.robot.model.choice=['epuck']", "`robot.model` is not a physical quantity"),
        ("vary.camera.delay_s=[0,1]", "`camera.delay_s` is not a physical quantity of this experiment's"),
        ("vary.robot.motor_lag=[0,1]", "did you mean `robot.motor_lag_s`"),
        ("vary.delay_s=[0,1]", "did you mean `robot.delay_s`"),
        ("vary.robot.delay_s=[1,0]", r"vary.robot.delay_s: a range is \[low, high\]"),
        ("vary.robot.delay_s=[-1,0]", "vary.robot.delay_s: expected `float` >= 0"),
        ("vary.robot.delay_s=[0,nan]", "vary.robot.delay_s: expected `float`"),
        ("vary.robot.delay_s=[0,1,2]", "choice = "),
        ("vary.robot.delay_s=0.5", "give a range"),
        ("vary.robot.delay_s.choice=[]", "give a range"),
        ("vary.robot.delay_s.choice=['late']", "expected `float`, got `str`"),
        ("vary.robot.deadband=[0.5,3]", "expected `int`"),
        ("vary.robot.deadband=[0,20]", "less than drive_steps"),
        ("vary.robot.wheel_gains=[[1,1,1],[2,2,2]]", "as many as the setting has"),
        ("vary.robot.line_camera_deg=[0,30]", "which senses"),
        ("vary.chip.corner=['FF','SS']", "only numbers have a range"),
        ("vary=3", "vary: expected a table"),
        ("change=[{at_s=1}]", "change 1: it changes nothing"),
        ("change=[{learning='frozen'}]", "only `adapt`"),
        ("change=[{lamp_cm=[9,9]}]", "no lamp to move"),
        ("change=[{dead_sensors=['nose']}]", "names 'nose'"),
        ("change=[{robot.radius_cm=9}]", "cannot grow"),
        ("change=[{robot.motor_lag=9}]", "did you mean `robot.motor_lag_s`"),
        ("change=[{robot.motor_lag_s=-1}]", "robot.motor_lag_s: Expected `float` >= 0"),
    ],
)
def test_a_mistake_is_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        load_experiment("avoid", [setting])


def test_only_the_chip_varies_where_there_is_no_robot():
    assert "chip.temperature_c" in quantities(load_experiment("voice", ["vary.chip.temperature_c=[0,50]"]).chip, "chip")
    with pytest.raises(InputError, match="not a physical quantity"):
        load_experiment("voice", ["vary.robot.delay_s=[0,1]"])


HALL = {"arena": {"width_cm": 900, "height_cm": 900, "start_cm": [450, 450]}, "trial.duration_s": 10, "vary": {}}
HALL |= {"robot.motor_noise": 0}


@pytest.mark.parametrize("step_s", [0.1, 0.5])
def test_changes_happen_on_time_and_add_to_each_trials_own_robot(step_s):
    changes = [{"at_s": 6, "robot": {"top_speed_cm_s": 16}}, {"at_s": 2, "wheel_gains": [0.5, 0.5]}]
    settings = HALL | {"change": changes, "trial.step_s": step_s, "vary.robot.wheel_gains.choice": [[1, 1], [2, 2]]}
    run = evotick.simulate(forward, trials=24, settings=settings)
    distances_cm = np.hypot(run.final("x_cm") - 450, run.final("y_cm") - 450)
    assert set(distances_cm.round(6)) == {64, 128}  # 2 s at 8 cm/s, 4 s at 4, and 4 s at 8.


def test_a_change_can_come_at_a_time_of_its_own_in_each_trial():
    settings = HALL | {"change": [{"wheel_gains": [0, 0]}], "vary.change.at_s": [2, 8]}
    moving_s = (evotick.simulate(forward, trials=12, settings=settings).wheels[:, 0] > 0).sum(axis=0) * 0.2
    assert 2 <= moving_s.min() < 4 < 6 < moving_s.max() <= 8


def test_a_lamp_that_moves_is_scored_where_it_is():
    arena = {"width_cm": 60, "height_cm": 40, "start_cm": [20, 20], "lamp": {"centre_cm": [20, 20]}}
    settings = {"arena": arena | {"switch": {"centre_cm": [22, 20]}}, "change": [{"at_s": 10, "lamp_cm": [60, 20]}]}
    run = evotick.simulate(lambda _senses: {"left": 0, "right": 0}, "light-switch", settings=settings)
    assert run.fitness == pytest.approx([0.2] * 3)


def test_draws_and_changes_are_the_same_over_the_wire_and_in_adapt(avoider):
    changes = [{"at_s": 4, "wall_colour": "black", "robot": {"motor_lag_s": 1}}, {"at_s": 8, "delay_s": 0.4}]
    champion = evotick.load_champion(avoider.champion).changed({"trial.duration_s": 20, "trial.contact_ends": False})

    def explore(run):
        return np.hypot(run.final("x_cm"), 2 * run.final("y_cm"))

    options = {"trials": 3, "fitness": explore, "settings": {"change": changes, "trial.average": "mean"}}
    here, wired = (evotick.evaluate(champion, wire=wire, **options).fitness for wire in (None, "tcp"))
    assert wired == pytest.approx(here, rel=1e-3)
    assert evotick.evaluate(champion, **options | {"settings": {"trial.average": "mean"}}).fitness != pytest.approx(
        here, rel=1e-3
    )
    periods = evotick.adapt(champion, fast=True, settings={"change": changes}).periods
    assert [period.seconds for period in periods] == [4, 4, 12]

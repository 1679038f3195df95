import codecs
import json
from functools import partial
from itertools import permutations

import numpy as np
import pytest
import tomli_w

import evotick
from champions import random_champion
from evotick_evolution.config import flattened, override_pairs
from evotick_evolution.runs.loading import changed, load_experiment
from evotick_evolution.studies.plan import read_plan

CLEAN = 'task = "avoid"\nseed = 3\n\n[robot]\ndeadband = 4\ndelay_s = 1e-3\nradius_cm = 5\n'


def load(tmp_path, content):
    file = tmp_path / "mön essai.toml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_experiment(file)


def test_a_file_as_editors_save_it_means_the_same(tmp_path):
    clean = load(tmp_path, CLEAN)
    assert (clean.robot.delay_s, repr(clean.robot.radius_cm)) == (0.001, "5.0")
    assert load(tmp_path, codecs.BOM_UTF8 + CLEAN.replace("\n", " \r\n\r\n").encode()) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("deadband", "deadbnad"),
            r"essai.toml: unknown setting `robot.deadbnad`.*`robot.deadband`",
        ),
        ("seed = 1\n" + CLEAN, "line 3.*seed = 3"),
        (CLEAN + "wheel_base_cm = .5\n", "line 8"),
        (CLEAN + "wheel_base_cm = 6.5cm\n", "line 8"),
        (CLEAN + "motor_noise = nan\n", "robot.motor_noise"),
        (CLEAN + 'model = "kepera"\n', "unknown robot model 'kepera'"),
        (CLEAN + "[controller]\nkind = 'mpl'", "choose from .*ctrnn, dyna, fixed, fpta"),
        (CLEAN + "[trial]\naverage = 'worst'", "trial.average: invalid value 'worst'; choose from mean, worst-first"),
        (CLEAN + "[controller]\ninputs = ['sonar']", "'sonar' is not a sense"),
        (CLEAN + "[trial]\nduration_s = 1e6", "limit of 100000"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("seed = 1", "names no task"),
        ('task = "mön essai.toml"', "does not name itself"),
        ('"robot.deadband" = 3\n' + CLEAN, "`robot.deadband` is given twice"),
        ("version = 3\n" + CLEAN, "format version 3"),
        ("a = " + "[" * 100_000, "nested"),
        ("a." * 100_000 + "a = 1", "nested"),
        ("#" * 9_000_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(evotick.InputError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize(
    "overrides",
    [
        ["robot.delay_s=0.6", "robot=khepera", "robot.radius_cm=3"],
        ["robot.delay_s=0.6", "robot.model=khepera", "robot.radius_cm=3"],
        ["controller.hidden=[4]", "controller=mlp", "search.population=50", "search.name=paper"],
        ["arena.reflectance=0.5", "arena={width_cm=80, height_cm=60}"],
    ],
)
def test_overrides_do_not_depend_on_their_order(overrides):
    for load_with in (partial(load_experiment, "avoid"), partial(changed, load_experiment("avoid"))):
        first, *others = (load_with(order) for order in permutations(overrides))
        assert all(other == first for other in others)
        for key, value in override_pairs(overrides):
            assert "." not in key or flattened(json.loads(json.dumps(first.table())))[key] == value


@pytest.mark.parametrize("key", ["robot", "robot.model"])
def test_a_preset_goes_under_the_task_and_the_file(tmp_path, key):
    (tmp_path / "mine.toml").write_text('task = "homing"\nrobot.delay_s = 0.6\nsearch.population = 50')
    overrides = {key: "khepera", "search": "paper"}
    fresh = load_experiment(tmp_path / "mine.toml", overrides)
    assert fresh.search.population == 50
    stored = load_experiment(tmp_path / "mine.toml")
    (tmp_path / "whole.toml").write_text(tomli_w.dumps(stored.table()))
    for robot in (
        fresh.robot,
        changed(stored, overrides).robot,
        load_experiment(tmp_path / "whole.toml", overrides).robot,
    ):
        assert (robot.radius_cm, robot.deadband, robot.dead_sensors, robot.delay_s) == (2.75, 4, ("ir_front",), 0.6)


def test_quoted_dotted_keys_are_keys(tmp_path):
    quoted = load(
        tmp_path, 'task = "avoid"\n"trial.duration_s" = 4.0\n"trial.count" = 2\n[arena]\n"lamp.centre_cm" = [1, 1]'
    )
    assert (quoted.trial.duration_s, quoted.trial.count, quoted.arena.lamp.centre_cm) == (4, 2, (1, 1))


def test_a_study_takes_a_file_as_its_task_and_quoted_keys(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/box.toml").write_text("width_cm = 80\nheight_cm = 60")
    (tmp_path / "parts/mine.toml").write_text(
        'task = "avoid"\narena = "box.toml"\ntrial = { count = 2, duration_s = 9 }'
    )
    (tmp_path / "study.toml").write_text(
        'settings = { task = "parts/mine.toml" }\n[[condition]]\nname = "a"\nsettings = { "trial.duration_s" = 4.0 }'
    )
    (stage,) = read_plan(tmp_path / "study.toml").conditions[0].stages
    assert (stage.task, stage.arena.width_cm, stage.trial.count, stage.trial.duration_s) == ("avoid", 80, 2, 4)


def test_the_largest_arena_can_be_read_back(tmp_path):
    places = np.random.default_rng(0).uniform(1000, 9000, (20_000, 2, 2)).tolist()
    arena = {"width_cm": 10_000, "height_cm": 10_000, "walls": [{"points_cm": each} for each in places]}
    experiment = load_experiment("avoid", {"arena": arena})
    assert load(tmp_path, tomli_w.dumps(experiment.table())) == experiment


def test_a_population_that_would_fill_the_memory_is_refused(tmp_path):
    with pytest.raises(evotick.InputError, match=r"search\.population 102 at most"):
        evotick.evolve(
            out=tmp_path, controller="mlp", settings={"controller.hidden": [400, 400], "search.population": 2000}
        )


def test_a_whole_arena_inherits_no_walls_and_one_setting_changes_only_itself(tmp_path):
    (tmp_path / "box.toml").write_text("width_cm = 80\nheight_cm = 60")
    assert load(tmp_path, 'task = "avoid"\narena = "box.toml"').arena.walls == ()
    assert len(load_experiment("avoid", ["arena.reflectance=0.5"]).arena.walls) == 1
    assert load_experiment("maze", ["arena.cylinders=[]"]).arena.target


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda stored: json.dumps(stored)[:200], "damaged"),
        (lambda stored: "[" * 100_000, "damaged"),
        (lambda stored: json.dumps(stored | {"version": 9}), "format version 9"),
        (lambda stored: json.dumps(stored | {"genome": "abc"}), "1536 hexadecimal digits"),
        (
            lambda stored: json.dumps(stored | {"experiment": stored["experiment"] | {"task": "x"}}),
            "unknown task",
        ),
    ],
)
def test_a_damaged_champion_is_refused(tmp_path, damage, message):
    (tmp_path / "champion.json").write_text(damage(json.loads(random_champion().encoded())))
    with pytest.raises(evotick.InputError, match=message):
        evotick.load_champion(tmp_path)

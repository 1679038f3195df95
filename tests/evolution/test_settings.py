import codecs
import json

import pytest

import evotick
from champions import random_champion
from evotick_evolution.loading import load_experiment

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
        (CLEAN + "[controller]\nkind = 'mpl'", "choose from fpta, mlp"),
        (CLEAN + "[controller]\ninputs = ['sonar']", "'sonar' is not a sense"),
        (CLEAN + "[trial]\nduration_s = 1e6", "limit of 100000"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("seed = 1", "names no task"),
        ("version = 2\n" + CLEAN, "format version 2"),
        ("a = " + "[" * 100_000, "nested"),
        ("a." * 100_000 + "a = 1", "nested"),
        ("#" * 3_000_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(evotick.InputError, match=message):
        load(tmp_path, content)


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

"""Today's robots in the commands: their presets, `firmware`, `calibrate`, and a class in place of a URL."""

import json
import subprocess
import sys

import pytest

import evotick
from champions import random_champion
from evotick import InputError
from evotick_drivers.robots.registry import find_driver, parse_robot_url
from evotick_drivers.robots.ros2 import model as ros
from evotick_drivers.robots.ros2.graph import graph_of
from evotick_drivers.robots.thymio.model import SENSOR_ANGLES_DEG
from evotick_evolution.firmware.description import USUAL
from evotick_evolution.runs.loading import load_experiment
from rigs import eventually, python_process

OWN = """
import evotick

class Mine(evotick.Body):
    senses = [evotick.Channel(name, low=0, high=1) for name in evotick.IR_NAMES]
    commands = [evotick.Channel(name, low=-1, high=1) for name in ("left", "right")]

    async def start(self, clock, period_s):
        self.clock = clock

    async def sense(self):
        return {each.name: evotick.Reading(0.25, self.clock.now_s()) for each in self.senses}

    async def drive(self, command):
        with open("motors.txt", "a") as file:
            print("moving" if any(command.values()) else "still", file=file)

class Fussy(Mine):
    def __init__(self, port):
        pass
"""


def preset(name):
    return load_experiment("avoid", {"robot": name}).robot


def test_presets_and_drivers_agree(tmp_path):
    thymio, burger = preset("thymio"), preset("turtlebot3")
    assert dict(zip(thymio.ir_names, thymio.ir_angles_deg, strict=True)) == SENSOR_ANGLES_DEG
    assert (burger.lidar.pooling_on(burger), burger.wheel_base_cm) == (ros.POOLING, ros.WHEEL_BASE_CM)
    for name in ("thymio", "turtlebot3", "epuck2", "rover"):
        driver, robot = find_driver(name), preset(name)
        assert driver.full_drive_for(robot.top_speed_cm_s) == driver.scale.usual == robot.drive_steps
    assert preset(evotick.firmware(out=tmp_path / "kit").robot) == preset("rover")


@pytest.mark.parametrize("model", ["thymio", "turtlebot3", "epuck2", "rover"])
def test_calibrate_finds_a_hidden_fault(model, tmp_path, request):
    if model == "turtlebot3":
        request.getfixturevalue("network")
    hidden = {
        "robot.wheel_gains": [0.8, 1.1],
        "robot.delay_s": 0.3,
        "robot.motor_lag_s": 0,
        "robot.jitter_s": 0,
        "vary": {},
    }
    options = {"drive": True, "model": model, "emulated": hidden, "clock": evotick.VirtualClock()}
    fit = evotick.calibrate(tmp_path / "drive.mcap", out=tmp_path / "fitted.toml", **options)
    assert fit.settings["robot.wheel_gains"] == pytest.approx([0.8, 1.1], abs=0.1)
    assert fit.settings["robot.delay_s"] + fit.settings["robot.motor_lag_s"] == pytest.approx(0.3, abs=0.06)
    assert load_experiment(fit.experiment).robot.model == model


@pytest.mark.parametrize(
    ("url", "environment", "expected"),
    [
        ("ros2://", {}, ("/scan", "/odom", "/cmd_vel", 0, "")),
        (
            "ros2:///lab/R2/?scan=front/scan&odom=/odom",
            {"ROS_DOMAIN_ID": "30"},
            ("/lab/R2/front/scan", "/odom", "/lab/R2/cmd_vel", 30, ""),
        ),
        (
            "ros2://R2?domain=0",
            {"ROS_DOMAIN_ID": "30", "ROS_LOCALHOST_ONLY": "1"},
            ("/R2/scan", "/R2/odom", "/R2/cmd_vel", 0, "127.0.0.1"),
        ),
    ],
)
def test_a_ros_url(url, environment, expected, monkeypatch):
    monkeypatch.setattr("os.environ", environment)
    assert graph_of(parse_robot_url(url)[0])[:5] == expected


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ros2://192.168.1.9", "a host goes in"),
        ("ros2://robot:11311", "a host goes in"),
        ("ros2://?domain=233", "from 0 to 232"),
        ('ros2://?peer="/><x', "a host's name"),
        ("ros2://?twist=plain", "Twist or TwistStamped"),
    ],
)
def test_a_bad_ros_url_is_refused(url, cause):
    with pytest.raises(InputError, match=cause):
        graph_of(parse_robot_url(url)[0])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pwm = 5", "pwm = 4", "left.pwm cannot be on pin 4; this board's PWM pins are 3, 5, 6, 9, 10, 11"),
        ("encoder = 2", "encoder = 4", "interrupt pins are 2, 3"),
        ("forward = 7", "forward = 1", "left.forward is on pin 1, which Serial already uses"),
        ("trigger = 11", 'trigger = "A0"', "which sensor 1 already uses"),
        ('pin = "A1"', "pin = 1", "analog pins are A0"),
        ('pin = "A1"', 'pin = "A1; evil()"', "pin"),
        ("pulse_cm = 1.02", "", "leave all three out"),
        ("-45", "45", "the same angle_deg"),
        ("radius_cm", "radius", "did you mean `radius_cm`"),
        ('"uno"', '"uno"\nstream = "Serial1"', "has no Serial1"),
    ],
)
def test_a_mistake_in_a_rovers_description_is_named_and_nothing_is_written(tmp_path, old, new, cause):
    (file := tmp_path / "rover.toml").write_text(USUAL.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        evotick.firmware(file, out=tmp_path / "sketch")
    assert not (tmp_path / "sketch").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"robot": "rover", "controller": {"kind": "plastic", "hidden": 8}},
            'the board is too small.*use board = "mega"',
        ),
        ({"robot": "rover"}, "only a network"),
        ({"controller": "mlp"}, "needs ir_left, and the rover has no such sensor"),
    ],
)
def test_a_champion_that_cannot_run_alone_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        evotick.firmware(out=tmp_path / "sketch", champion=random_champion(**settings))


async def test_a_class_serves_as_the_robot_and_is_stopped_after_a_kill(tmp_path):
    (tmp_path / "my_robot.py").write_text(OWN)
    random_champion(controller="mlp").save(tmp_path / "champion.json")
    line = [sys.executable, "-P", "-m", "evotick", "check", "--robot", "my_robot.py:Mine", "--json"]
    checkup = json.loads(subprocess.run(line, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert checkup["robot"]["senses"]["ir_left"] == 0.25
    motors = tmp_path / "motors.txt"
    assert not motors.exists()
    async with python_process(
        "-P", "-m", "evotick", "run", "champion.json", "--robot", "my_robot:Mine", cwd=tmp_path
    ) as process:
        await eventually(lambda: motors.exists() and motors.read_text().endswith("moving\n"), 60)
        process.kill()
        await eventually(lambda: motors.read_text().endswith("still\n"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent:Mine", "No module named 'absent'"),
        ("odd_robot:Yours", "no subclass of evotick.Body"),
        ("odd_robot:Fussy", "'port'"),
    ],
)
def test_a_class_that_cannot_serve_is_refused(tmp_path, monkeypatch, name, cause):
    (tmp_path / "odd_robot.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(InputError, match=cause):
        evotick.check(robot=name)


def test_a_scripts_own_driver_keeps_a_name_that_ours_has():
    script = "import evotick\nclass Mine(evotick.Driver):\n name = 'rover'\n def open(*_): raise SystemExit(7)\n"
    done = subprocess.run([sys.executable, "-c", script + "evotick.check(robot='tcp://127.0.0.1:1?model=rover')"])
    assert done.returncode == 7

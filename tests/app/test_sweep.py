import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import evotick
from champions import random_champion
from evotick_evolution.sim_to_real.margins import Axis, Point, margin

SHORT = {"trial.duration_s": 60}


def test_a_sweep_shows_where_an_avoider_fails(avoider, tmp_path):
    result = evotick.sweep(avoider.champion, out=tmp_path / "sweep", trials=12, settings=SHORT, workers=1)
    points = {(point["setting"], point["value"]): point for point in result.points}
    wanted = ["delay_s", "motor_lag_s", "deadband", "ir_noise", "wheel's gain", "reflectance", "die", "corner"]
    assert all(any(name.endswith(each) for name in result.margins) for each in wanted)
    assert points["reflectance", 1]["kept"] == points["robot.motor_lag_s", 0]["kept"] == 1
    assert points["reflectance", 0.15]["crash_rate"] > 0.5
    assert 1 in result.margins["reflectance"]
    assert 0.15 not in result.margins["reflectance"]
    alone = evotick.evaluate(avoider.champion, trials=12, settings=SHORT | {"vary": {}, "robot.delay_s": 0.6})
    assert points["robot.delay_s", 0.6]["fitness"] == alone.fitness
    assert len(list(csv.DictReader(result.table.read_text().splitlines()))) == len(points)
    assert "robot.motor_lag_s" in "".join(ElementTree.parse(result.figure).getroot().itertext())
    assert "<svg" in result.report.read_text()


def test_the_command_sweeps_what_it_is_told_to(tmp_path):
    random_champion(controller="mlp", trial__duration_s=4).save(file := tmp_path / "champion.json")
    over = ["--over", "robot.packet_loss=[0.9,0.5]", "--over", 'robot.dead_sensors=[["ir_left"],[]]']
    line = [sys.executable, "-m", "evotick", "sweep", file, *over, "--workers", "1"]
    result = json.loads(subprocess.run([*line, "--json"], capture_output=True, check=True).stdout)
    assert [point["value"] for point in result["points"]] == [0, 0.5, 0.9, ["ir_left"], []]
    assert result["table"] == str(tmp_path / "sweep-1/sweep.csv")
    assert "robot.packet_loss: holds at 0" in subprocess.run(line, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("over", "cause"),
    [("robot.lag=[1]", "unknown setting"), ("robot.delay_s=1", "Expected `array`"), ("robot.delay_s=[-1]", ">= 0")],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, over, cause):
    with pytest.raises(evotick.InputError, match=cause):
        evotick.sweep(random_champion(), over=[over], out=tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_a_margin_ends_at_the_first_failure_either_way():
    points = [Point("x", value, 1, 1, 1, 0, value not in (1, 5)) for value in range(7)]
    assert margin(Axis("x", "x", range(7), range(7), 3), points) == [2, 3, 4]
    assert margin(Axis("x", "x", range(7), range(7), None), points) == [0, 2, 3, 4, 6]

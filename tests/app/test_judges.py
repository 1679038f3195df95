"""Champions in programs that we did not write: ngspice with model cards, and MuJoCo."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import evotick
from champions import random_champion
from evotick import InputError
from evotick_drivers.fpta.client import FptaClient
from evotick_evolution.envs.robots import simulated_robot
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.mujoco.camera import RenderedPanoramas
from evotick_sims.mujoco.simulation import MujocoSimulation
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.simulation import Simulation
from evotick_sims.trials import Trial

CARDS = Path(__file__).parents[1] / "cards.mod"
SHORT = {"trial.duration_s": 60}
EXACT = {"vary": {}, "robot.motor_noise": 0, "robot.ir_noise": 0}


def test_an_avoider_keeps_its_score_on_the_ngspice_chip(outside_program, avoider):
    outside_program("ngspice")
    options = {"trials": 6, "settings": SHORT}
    ours, theirs = (evotick.evaluate(avoider.champion, cards=cards, **options) for cards in (None, CARDS))
    assert theirs.fitness != ours.fitness
    assert theirs.fitness > 0.85 * ours.fitness
    assert not [child for child in psutil.Process().children() if "ngspice" in child.name()]


async def test_a_floating_pin_of_the_ngspice_chip_leaks_somewhere_new_each_time(outside_program):
    outside_program("ngspice")
    async with evotick.emulate(cards=CARDS, settings={"chip.leak_v": [0, 0]}) as devices:
        await (chip := FptaClient(devices.chip, 20)).open()
        levels_v = []
        for _ in range(20):
            await chip.program(bytes(768))
            driven_v, floating_v = await chip.exchange({3: 1.5}, [3, 42])
            assert driven_v == pytest.approx(1.5, abs=1e-3)
            levels_v.append(floating_v)
        await chip.close()
    assert min(levels_v) < 1 < 4 < max(levels_v)


def test_a_netlist_can_name_the_cards(outside_program, avoider, tmp_path):
    settings = {"trial.duration_s": 4, "success.sets": 1}
    evotick.analyse(avoider.champion, out=tmp_path / "out", cards=CARDS, settings=settings, workers=1)
    netlist = tmp_path / "out/evolved.cir"
    assert f'.include "{CARDS}"' in netlist.read_text()
    done = subprocess.run([outside_program("ngspice"), "-b", netlist], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.count("\t\n") > 240


def test_judges_that_cannot_judge_are_refused(outside_program, avoider, tmp_path, monkeypatch):
    outside_program("ngspice")
    (broken := tmp_path / "broken.mod").write_text(CARDS.read_text().replace("level=49", "level=77"))
    for champion, options, cause in [
        (avoider.champion, {"cards": broken}, "broken.mod: ngspice could not"),
        (avoider.champion, {"cards": tmp_path / "absent.mod"}, "cannot read"),
        (random_champion(controller="mlp"), {"cards": CARDS}, "nothing here uses one"),
        (avoider.champion, {"physics": "bullet"}, "choose from evotick, mujoco"),
        (random_champion("predator-prey"), {"physics": "mujoco"}, "a robot is alone"),
    ]:
        with pytest.raises(InputError, match=cause):
            evotick.evaluate(champion, **options)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs the program ngspice"):
        evotick.evaluate(avoider.champion, cards=CARDS)


def both(task, settings, step_s=0.1, trial=0):
    """Our simulation and MuJoCo's, of the same trial."""
    experiment = load_experiment(task, settings)
    bodies = (
        simulated_robot(experiment, (), Trial((1, trial)), physics=each) for each in (Simulation, MujocoSimulation)
    )
    return [body._make_simulation(step_s) for body in bodies]


@pytest.mark.parametrize("model", ["kjunior", "epuck", "koala"])
@pytest.mark.parametrize("lag_s", [0.03, 0.3])
def test_mujocos_robot_has_the_lag_that_it_is_given_and_ends_where_ours_does(model, lag_s):
    arena = {"width_cm": 300, "height_cm": 300, "start_cm": [150, 150]}
    ours, theirs = both("avoid", EXACT | {"robot.model": model, "robot.motor_lag_s": lag_s, "arena": arena}, 0.01)
    speeds = []
    for wheels in [(1, 1)] * 150 + [(0.2, 0.8)] * 200 + [(-0.5, 0.5)] * 100:
        for simulation in (ours, theirs):
            simulation.drive(np.array(wheels, float)[:, None])
        speeds.append(theirs["left_wheel"][0])
    assert 0.01 * np.argmax(np.array(speeds) > 1 - 1 / math.e) == pytest.approx(lag_s, abs=0.011, rel=0.1)
    assert theirs.inspect()[:2] == pytest.approx(ours.inspect()[:2], abs=0.5)
    assert theirs["heading_rad"] == pytest.approx(ours["heading_rad"], abs=0.06)


@pytest.mark.parametrize(("task", "model"), [("avoid", "kjunior"), ("maze", "kjunior"), ("maze", "thymio")])
def test_mujocos_rays_read_as_ours_do(task, model):
    seen = 0
    for trial in range(12):
        ours, theirs = both(
            task, {"robot": model, "robot.ir_noise": 0, "vary.arena.reflectance": [0.3, 1]}, trial=trial
        )
        assert theirs.sense() == pytest.approx(ours.sense(), abs=3e-3)
        seen += np.count_nonzero(ours.sense())
    assert seen > 8


def test_a_wall_stops_mujocos_robot():
    arena = {"width_cm": 50, "height_cm": 50, "start_cm": [35, 25], "start_heading_deg": 0}
    _, theirs = both("avoid", EXACT | {"arena": arena})
    touches = [theirs.drive(np.ones((2, 1))) and theirs["touching"][0] for _ in range(20)]
    assert touches == [0] * 10 + [1] * 10
    assert theirs["x_cm"] == pytest.approx(43.5, abs=0.3)


def test_a_wall_stops_mujocos_thymio_at_its_flat_back():
    arena = {"width_cm": 50, "height_cm": 50, "start_cm": [35, 25], "start_heading_deg": 180}
    _, theirs = both("avoid", EXACT | {"arena": arena, "robot": "thymio"})
    for _ in range(20):
        theirs.drive(-np.ones((2, 1)))
    assert (theirs["x_cm"][0], theirs["touching"][0]) == pytest.approx((47, 1), abs=0.3)


def test_mujocos_camera_shows_the_room_that_ours_does():
    camera = load_experiment("maze", {"camera.pixel_noise": 0}).camera
    for trial in range(3):
        ours, theirs = both("maze", {}, trial=trial)
        with RenderedPanoramas(theirs, camera) as rendered:
            picture, expected = rendered.picture() * 1.0, Panoramas(ours, camera).picture()
        assert 0 < np.abs(picture - expected).mean() < 6
        assert np.abs(picture[:, ::-1] - expected).mean() > 12


def test_an_avoider_keeps_its_score_in_mujoco(avoider):
    settings = SHORT | {"robot.motor_lag_s": 0.28}
    ours = evotick.evaluate(avoider.champion, trials=6, settings=settings)
    words = [f"--set={key}={value}" for key, value in settings.items()]
    line = [sys.executable, "-m", "evotick", "evaluate", avoider.champion, "--physics", "mujoco", *words, "--json"]
    theirs = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
    assert theirs["fitness"] != ours.fitness
    assert theirs["fitness"] > 0.85 * ours.fitness
    assert theirs["crash_rate"] == 0


def test_the_emulators_in_mujoco_serve_a_live_run_with_a_camera():
    with evotick.emulate("homing", physics="mujoco") as devices:
        champion, start = random_champion("homing", controller="mlp"), dict(devices.pose())
        summary = evotick.run(champion, robot=devices.robot, camera=devices.camera, seconds=2)
        assert (summary.ending, summary.fault) == ("finished", None)
        assert devices.pose() != start

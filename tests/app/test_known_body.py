"""A champion keeps the dead sensors and the deadband that it was evolved with, wherever it goes."""

import csv
import runpy

import pytest

import evotick
from champions import random_champion
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_evolution.studies.plan import read_plan
from rigs import REST, Collector, Wheels

HEALTHY = {"robot.dead_sensors": [], "robot.deadband": 0}
LEVELS = {"ir_left": 0.02, "ir_front": 0.9, "ir_rear": 0.01}


def relying_on_faults(task="avoid", **settings):
    """Its left wheel is 0.2, inside the deadband, plus what the dead sensor would add. Its right wheel is 0.5."""
    champion = random_champion(task, controller={"kind": "mlp", "hidden": []}, robot__deadband=4, **settings)
    champion.genome[:] = 0
    champion.genome[[2, 6, 13]] = 5, 0.2027, 0.5493
    return champion


@pytest.fixture
def champion():
    return relying_on_faults(robot__dead_sensors=["ir_front"])


def test_live_in_replay_and_in_an_export(champion, tmp_path):
    body, wanted = Wheels(), pytest.approx({"left": 0, "right": 0.5}, abs=1e-4)
    body.levels |= LEVELS
    evotick.run(champion, robot=body, seconds=0.1, clock=evotick.VirtualClock(), record=tmp_path / "a.mcap")
    assert body.driven == [wanted, REST]

    assert evotick.replay(tmp_path / "a.mcap", controller=champion, csv=tmp_path / "a.csv").controller.differing == 0
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["senses.ir_front"], row["inner.rerun_left"]) == ("0.9", "0.0")

    evotick.export(champion, tmp_path / "net.py")
    module = runpy.run_path(str(tmp_path / "net.py"))
    assert (
        dict(zip(module["COMMANDS"], module["step"]([body.levels[n] for n in module["SENSES"]]), strict=True)) == wanted
    )


@pytest.mark.parametrize("wire", [None, "tcp"])
@pytest.mark.parametrize("draw", [1, 2])
def test_a_healthy_robot_gives_the_same_trace_as_its_own(tmp_path, draw, wire):
    faults = {"robot__dead_sensors": ["ir_front", "ir_left"], "robot__deadband": 12}
    champion = random_champion("avoid", draw, controller="fpta", trial__duration_s=12, **faults)
    for name, settings in (("own", {}), ("healthy", HEALTHY)):
        evotick.evaluate(champion, trials=3, settings=settings, wire=wire, trace=tmp_path / f"{name}.csv", workers=1)
    assert (tmp_path / "own.csv").read_text() == (tmp_path / "healthy.csv").read_text()


def test_it_remembers_through_a_file_and_in_a_studys_tests(champion, tmp_path):
    evotick.load_champion(champion, HEALTHY).save(tmp_path / "moved.json")
    moved = evotick.load_champion(tmp_path / "moved.json", {"robot.deadband": 1})
    (tmp_path / "study.toml").write_text(
        'settings = { task = "homing" }\n[[condition]]\nname = "a"\n'
        'test = [{ name = "b", settings = { robot = { deadband = 0, dead_sensors = [] } } }]'
    )
    for experiment in (moved.experiment, read_plan(tmp_path / "study.toml").conditions[0].tests[0].experiment):
        assert (experiment.known_body.dead_sensors, experiment.known_body.deadband_share) == (("ir_front",), 0.225)


async def test_one_dead_sensor_of_a_pair_leaves_the_other(tmp_path):
    champion = relying_on_faults(robot="khepera", robot__dead_sensors=["ir_left_10"])
    body = Wheels()
    body.levels |= {"ir_left_10": 1.0, "ir_right_10": 0.1}
    async with RobotEmulator(body, "khepera", lockstep_s=0.1).serve() as url:
        await evotick.run_async(champion, robot=f"{url}&timeout=5", seconds=0.1, clock=evotick.VirtualClock())
    assert body.driven[0] == {"left": 0.6, "right": 0.5}
    evotick.export(champion, tmp_path / "net.py")
    module = runpy.run_path(str(tmp_path / "net.py"))
    assert module["step"]([body.levels[name] for name in module["SENSES"]])[0] == pytest.approx(0.606, abs=1e-3)


def test_a_direction_in_which_it_had_no_sensor_stays_silent():
    champion, body = relying_on_faults(robot__ir_angles_deg=[45, -45]), Wheels()
    body.levels |= LEVELS
    evotick.run(champion, robot=body, seconds=0.1, clock=evotick.VirtualClock())
    assert body.driven[0]["left"] == 0


@pytest.mark.parametrize("model", ["kjunior", "epuck"])
async def test_another_model_is_rehearsed_and_reported_before_it_moves(avoider, model, caplog):
    class Listening(Wheels):
        async def drive(self, command):
            said.append(caplog.text)

    said = []
    async with RobotEmulator(Listening(), model, lockstep_s=0.1).serve() as url:
        await evotick.run_async(avoider.champion, robot=url, seconds=0.1)
    assert ("evolved for the model kjunior, not epuck. On a simulated one it crashes in" in said[0]) == (
        model == "epuck"
    )


def test_the_emulators_model_is_reported_too(avoider, caplog):
    evotick.run(avoider.champion, model="khepera", seconds=0.1, clock=evotick.VirtualClock())
    assert "not khepera" in caplog.text


@pytest.mark.parametrize("model", ["kjunior", "khepera"])
def test_a_robots_own_sensor_names_run_live(model):
    names = ["ir_port", "ir_bow", "ir_starboard"]
    robot = {"model": model, "ir_angles_deg": [60, 0, -60], "ir_names": names, "ir_curve": [[0, 1], [200, 0]]}
    champion = random_champion(controller={"kind": "mlp", "inputs": [*names, "ir_rear"]}, robot=robot)
    summary = evotick.run(champion, seconds=1, clock=evotick.VirtualClock(), observers=[seen := Collector()])
    assert (summary.ticks, summary.faults) == (10, 0)
    assert len({seen.ticks[0].observation[name] for name in names} - {0}) == 3

"""A user's own sensors, rules, tasks, kinds and searches, in every command."""

import csv
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evotick
from champions import QUICK, random_champion
from evotick_sims.trials import Trial
from own_parts import Battery, Sums, Tree, Wobbly
from rigs import Collector

EXACT = {"vary": {}, "robot.motor_noise": 0, "arena.start_cm": [20, 50], "arena.start_heading_deg": 0}
CHANNELS = {"controller.inputs": ["east_cm", "charge"], "controller.outputs": ["left", "right", "horn"]}
TASK = evotick.Task(
    name="battery",
    fitness=lambda run: run.final("x_cm"),
    rules=[Battery()],
    settings=EXACT | CHANNELS | {"robot.sensors": [Wobbly(0)]},
)


def hooting(senses):
    return {"left": 1, "right": 1, "horn": 2 * (senses["east_cm"] > 25)}


CHARGES = [1, 0.9, 0.8, 0.7, 0.6, 0.45, 0.3, 0.15]


def test_a_rule_reads_commands_keeps_state_and_ends_trials():
    run = evotick.simulate(hooting, TASK)
    assert run["charge"][:10, 0] == pytest.approx([*CHARGES, 0, 0])
    assert run.fitness == pytest.approx([20 + 8 * 1.6] * 6)


def test_a_robot_that_has_ended_keeps_its_variables_whatever_its_neighbours_do():
    run = evotick.simulate(lambda senses: hooting(senses) | {"horn": 1}, TASK, settings={"robot.motor_noise": 0.5})
    steps = run.running.sum(axis=0)
    assert len(set(steps)) > 1
    assert np.array_equal(run.final("charge"), run["charge"][steps, range(6)])


@pytest.mark.parametrize("command", [evotick.run, evotick.adapt])
def test_the_tick_loop_has_them(command):
    options = {"fast": True} if command is evotick.adapt else {"clock": evotick.VirtualClock()}
    command(hooting, task=TASK, rate_hz=5, seconds=1.6, observers=[seen := Collector()], **options)
    assert [tick.observation["charge"] for tick in seen.ticks] == pytest.approx(CHARGES)


def test_gymnasium_has_them():
    gymnasium = pytest.importorskip("gymnasium")
    import evotick.gym  # noqa: F401

    env = gymnasium.make("evotick/Experiment-v0", task=TASK, reward=lambda run: run["horn"])
    assert env.reset(seed=0)[0].tolist() == [20, 1]
    steps = [env.step([1, 1, 1]) for _ in range(7)]
    assert [step[2] for step in steps] == [False] * 6 + [True]
    assert (steps[0][1], steps[0][4]["x_cm"], steps[0][4]["charge"]) == pytest.approx((1, 21.6, 0.85))
    assert all(step[0] in env.observation_space for step in steps)


def test_the_emulators_process_has_a_rule():
    class Ticking(evotick.Rule):
        variables = ("age_s",)

        def step(self, scene):
            scene["age_s"] += scene.step_s

    with evotick.emulate(evotick.Task(name="ticking", fitness=len, rules=[Ticking()])) as emulators:
        evotick.run(lambda _: {"left": 0, "right": 0}, robot=emulators.robot, seconds=0.5)
        assert emulators.pose()["age_s"] > 0.3


def test_a_champion_keeps_its_sensors_settings_and_notices_another_fitness(tmp_path):
    options = {"out": tmp_path, "settings": QUICK | {"robot.sensors": [Wobbly(3)]}, "workers": 1, "progress": False}
    result = evotick.evolve(TASK, generations=2, **options)
    assert evotick.load_champion(result.champion).experiment.robot.sensors == (Wobbly(3),)
    assert evotick.run(result.champion, seconds=1, clock=evotick.VirtualClock()).ticks == 10
    with pytest.raises(evotick.InputError, match="no robot's protocol carries east_cm"):
        evotick.evaluate(result.champion, wire="tcp")
    with pytest.raises(evotick.InputError, match="its fitness function gave other scores"):
        evotick.evolve(replace(TASK, fitness=lambda run: run.final("y_cm")), generations=3, **options)


class Misshapen(evotick.Sensor):
    channels = ("a", "b")

    def read(self, scene):
        return scene["x_cm"]


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("avoid", {"robot.sensors": [Misshapen()]}, r"must return shape \(2, 6\), not \(1, 6\)"),
        ("avoid", {"robot.sensors": [Wobbly(), Wobbly()]}, "two channels or variables are named 'east_cm'"),
        ("avoid", {"robot.sensors": [Wobbly]}, r"pass an instance, Wobbly\(\)"),
        ("avoid", {"robot.sensors": [{"kind": "Wobbly", "sise": 1}]}, r"did you mean `robot.sensors.size`"),
        ("avoid", {"robot.sensors": [{"kind": "sonar"}]}, "invalid value 'sonar'; choose from .*Wobbly"),
        (TASK, {"controller.outputs": ["left", "right"]}, "outputs must be .*horn"),
    ],
)
def test_mistakes_are_named(task, settings, message):
    with pytest.raises(evotick.InputError, match=message):
        evotick.simulate(lambda _: {"left": 0, "right": 0}, task, settings=settings)


class Lazy(evotick.Network):
    def gene_count(self):
        return 1

    def build(self, genomes, trials, chip):
        return Sums([Tree([[], []])])


class Empty(evotick.Kind):
    pass


@pytest.mark.parametrize(
    ("kind", "message"), [(Lazy, r"must return shape \(2, 8\), not \(2, 1\)"), (Empty, "method `initial`")]
)
def test_a_kinds_mistakes_are_named(kind, message, tmp_path):
    with pytest.raises(evotick.InputError, match=message):
        evotick.evolve(
            "avoid", controller=kind(), out=tmp_path, settings=QUICK | {"search.warm_up_generations": 0}, workers=1
        )


def test_a_chip_is_driven_no_further_in_the_model_than_on_a_socket():
    champion = random_champion(draw=2, robot__sensors=[Wobbly()], controller__inputs=["east_cm"])
    far, full, half = (
        champion.batch(Trial((1,))).act(np.full((1, 1), x), 0.1, np.ones(1, bool)) for x in (50.0, 1.0, 0.5)
    )
    assert far.tolist() == full.tolist() != half.tolist()


def test_a_task_cannot_take_the_name_of_one_of_ours():
    with pytest.raises(evotick.InputError, match="one of evotick's tasks"):
        evotick.simulate(hooting, evotick.Task(name="avoid", fitness=len))


SCRIPT = """
import numpy as np, evotick
from own_parts import Sums, Trees
SCALE = 2

class Mine(Trees):
    extra: int = 1
    def mutate(self, genome, stream):
        return super().mutate(genome, stream) if self.extra else genome

class East(evotick.Sensor):
    offset_cm: float
    channels = ("east",)
    def read(self, scene):
        return SCALE * scene["x_cm"] / 100 + self.offset_cm

class Counting(evotick.Search):
    class State(evotick.SearchState):
        count: int = 0
    def step(self, state, evaluate, stream):
        genomes = [evaluate.kind.initial(stream) for _ in range(4 + state.count)]
        return state.replace(count=state.count + 1).ranked_by(genomes, evaluate(genomes))

class Age(evotick.Rule):
    variables = ("age",)
    def step(self, scene):
        scene["age"] += 1

settings = {"robot.sensors": [East(0.5)], "controller": Mine(inputs=("east", "age")), "search": Counting()}
settings["trial.contact_ends"] = False
evotick.Task(name="mine", fitness=lambda run: run.x_cm[-1], rules=[Age()], settings=settings)
evotick.study("study.toml", out="own", workers=2)
evotick.study("study.toml", out="other", workers=2, fitness=lambda run: SCALE * run.final("age"))
try:
    evotick.study("study.toml", out="other", workers=2, fitness=lambda run: run.final("age"))
except evotick.InputError as error:
    print(error)
short = {"trial.duration_s": 1, "trial.count": 2}
print(evotick.evolve("mine", out="one", generations=3, settings=short, workers=1).fitness)
"""


def test_a_study_sends_a_scripts_parts_and_fitness_to_its_workers(tmp_path, request):
    study = """seeds = 2
        settings = { task = "mine", generations = 3, trial = { duration_s = 1, count = 2 } }
        condition = [{ name = "one" }, { name = "staged", stages = [{}, { search = "paper" }] }]
        test = [{ name = "longer", settings = { "trial.duration_s" = 2 } }]"""
    (tmp_path / "study.toml").write_text(study)
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath / "tests")}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    def fitness_in(file):
        return [float(row["fitness"]) for row in csv.DictReader(Path(tmp_path, file).read_text().splitlines())]

    assert "its fitness function gave other scores" in done.stdout
    assert fitness_in("own/runs.csv")[0] == pytest.approx(float(done.stdout.split()[-1]))
    assert fitness_in("other/runs.csv") == pytest.approx([10] * 6)
    assert fitness_in("other/tests.csv") == pytest.approx([20] * 4)

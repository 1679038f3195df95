import copy
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pytest

import evotick

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

import evotick.gym  # noqa: E402

LATE = {"robot.delay_s": 0.4, "robot.ir_noise": 0, "robot.deadband": 4}


@pytest.mark.parametrize("name", ["Avoid", "Homing", "Maze", "LightSwitch", "PredatorPrey"])
def test_gymnasiums_checker_passes_with_no_warning(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(f"evotick/{name}-v0").unwrapped)
        many = gymnasium.make_vec(f"evotick/{name}-v0", 3, settings={"trial.duration_s": 1.2})
        many.reset(seed=0)
        assert all(many.step(many.action_space.sample())[0] in many.observation_space for _ in range(30))


def test_an_environment_has_the_delay_and_the_deadband():
    env = gymnasium.make("evotick/Avoid-v0", settings=LATE | {"arena.start_heading_deg": 180})
    first, _ = env.reset(seed=1)
    assert all(np.array_equal(env.step([0.2, 0.2])[0], first) for _ in range(5))
    assert [np.array_equal(env.step([1, -1])[0], first) for _ in range(3)] == [True, True, False]


def test_a_robot_that_crashes_starts_again_alone():
    many = gymnasium.make_vec("evotick/Avoid-v0", 2, settings=LATE | {"arena.start_heading_deg": 180})
    first, _ = many.reset(seed=1)
    while not (step := many.step(np.array([[1, 1], [1, -1]])))[2][0]:
        pass
    senses, rewards, ended, _, _ = many.step(np.array([[1, 1], [1, -1]]))
    assert (step[2].tolist(), ended.tolist(), rewards[0]) == ([True, False], [False, False], 0)
    assert [np.array_equal(senses[n], first[n]) for n in range(2)] == [True, False]


def test_a_reset_mask_restarts_only_its_robots():
    many = gymnasium.make_vec("evotick/Avoid-v0", 2, settings={"robot.ir_noise": 0, "arena.start_heading_deg": 180})
    first, _ = many.reset(seed=1)
    turned = many.step(np.array([[1, -1], [1, -1]]))[0]
    senses, _ = many.reset(options={"reset_mask": np.array([True, False])})
    assert senses.tolist() == [first[0].tolist(), turned[1].tolist()] != first.tolist()


def test_a_list_of_seeds_gives_each_robot_the_trial_of_a_lone_one():
    many = gymnasium.make_vec("evotick/LightSwitch-v0", 2, render_mode=None)
    lone = gymnasium.make("evotick/LightSwitch-v0", render_mode=None)
    assert many.reset(seed=[7, 3])[0].tolist() == [lone.reset(seed=seed)[0].tolist() for seed in (7, 3)]
    assert many.reset(seed=7)[0].tolist() == many.reset(seed=[7, 8])[0].tolist()


def test_max_episode_steps_truncates():
    many = gymnasium.make_vec("evotick/Avoid-v0", 2, max_episode_steps=3)
    many.reset(seed=0)
    assert [many.step(np.zeros((2, 2)))[3].all() for _ in range(4)] == [False, False, True, False]


@pytest.mark.parametrize("copy_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", ["Avoid", "Maze", "LightSwitch", "PredatorPrey"])
def test_a_copy_goes_on_as_the_original_does(name, copy_of):
    env = gymnasium.make(f"evotick/{name}-v0", settings={"robot.delay_s": 0.3})
    env.reset(seed=2), env.step([1, -1])
    twin = copy_of(env)
    ours, theirs = ([each.step([0.9, -1])[:2] for _ in range(12)] for each in (env, twin))
    assert data_equivalence(ours, theirs, exact=True)
    assert not data_equivalence(ours[0], ours[-1])


def test_a_reward_sees_the_commands_and_the_inputs():
    def reward(run):
        return run.commands[:, 0] + 10 * run.inputs[:, 2]

    env = gymnasium.make("evotick/LightSwitch-v0", settings={"arena.start_cm": [55, 20]}, reward=reward)
    senses, _ = env.reset(seed=0)
    assert senses[2] > 0
    assert env.step([0.5, -1])[1] == pytest.approx(0.5 + 10 * senses[2])


def test_an_experiments_file_is_an_environment_with_pose_and_contact(tmp_path):
    (file := tmp_path / "mine.toml").write_text(
        'task = "avoid"\nvary = {}\nrobot.motor_noise = 0\n'
        "arena = { width_cm = 50, height_cm = 50, start_cm = [40, 20], start_heading_deg = 0 }"
    )
    many = gymnasium.make_vec("evotick/Experiment-v0", 2, task=file, reward=lambda run: run.wheels[:, 0].sum(axis=0))
    assert many.reset(seed=0)[1]["x_cm"].tolist() == [40, 40]
    *_, (_, rewards, _, _, info) = [many.step(np.array([[1, 1], [0.5, 0.5]])) for _ in range(3)]
    assert rewards.tolist() == [1, 0.5]
    assert info["x_cm"] == pytest.approx([43.5, 42.4])
    assert info["touching"].tolist() == [True, False]


@pytest.mark.parametrize("task", ["avoid", "light-switch", "homing"])
def test_a_policy_gets_the_same_observations_live(task):
    quiet = {f"robot.{name}_noise": 0 for name in ("ir", "light", "motor")} | {"vary": {}}
    start = {"arena.start_cm": [52, 20], "arena.start_heading_deg": 100}
    settings, live = quiet | start | ({"camera.pixel_noise": 0} if task == "homing" else {}), []
    env = gymnasium.make("evotick/Experiment-v0", task=task, settings=settings)
    trained = [env.reset(seed=0)[0], *(env.step([0.5, 0.9])[0] for _ in range(9))]
    policy = evotick.gym.policy(lambda seen: live.append(seen) or [0.5, 0.9], task, settings=settings)
    step_s = policy.experiment.trial.step_s
    evotick.run(policy, rate_hz=1 / step_s, seconds=10 * step_s, clock=evotick.VirtualClock())
    if task == "homing":
        ours, theirs = (np.array([each["view"] for each in side], float) for side in (trained, live))
        assert np.abs(ours - theirs).mean(axis=(1, 2, 3)).max() < 5 < np.abs(ours[1:] - theirs[:-1]).mean()
        trained, live = ([each["senses"] for each in side] for side in (trained, live))
    assert np.array(live) == pytest.approx(np.array(trained), abs=2e-3)
    assert task != "light-switch" or np.array(live)[:, :3].max() > 0.05


def test_rewards_add_up_to_eq_3():
    arena = {"width_cm": 9000, "height_cm": 9000, "start_cm": [4500, 4500]}
    env = gymnasium.make(
        "evotick/Avoid-v0",
        settings={"arena": arena, "vary": {}, "robot.ir_noise": 0, "robot.motor_noise": 0, "trial.duration_s": 2},
    )
    env.reset(seed=0)
    steps = [env.step([0.75, 0.5]) for _ in range(10)]
    assert (sum(step[1] for step in steps), [step[3] for step in steps[-2:]]) == (
        pytest.approx(6.25),
        [False, True],
    )


def test_ask_and_tell_climb_on_the_evaluator():
    settings = {"controller": "mlp", "trial.duration_s": 30}
    search, best = evotick.AskTell(settings=settings), []
    with evotick.Evaluator(settings=settings, measures=[lambda run: run.x_cm[0]], workers=1) as evaluator:
        for _ in range(15):
            result = evaluator(search.ask(), trial_set=0)
            search.tell(result.score)
            best.append(result.score.max())
        assert (result.fitness.shape, result.measures.tolist()) == (
            (len(result.score), 6),
            [[[105]] * 6] * len(result.score),
        )
        assert evotick.evaluate(evaluator.champion(search.ranked[0]), trials=6, workers=1).fitness > best[0]
        with pytest.raises(evotick.InputError, match="rows of 74 finite numbers"):
            evaluator(np.zeros((2, 5)))
    assert best == sorted(best)
    with pytest.raises(evotick.InputError, match="last `ask`"):
        search.tell(result.score)


def test_an_evaluators_champion_is_scored_by_its_own_fitness_or_not_at_all():
    def seven(run):
        return np.full(run.running.shape[1], 7.0)

    with evotick.Evaluator(settings={"controller": "mlp"}, fitness=seven, workers=1) as evaluator:
        champion = evaluator.champion(np.zeros(evaluator.size))
    assert evotick.evaluate(champion, trials=2, fitness=seven, workers=1).fitness == 7
    with pytest.raises(evotick.InputError, match="scored by a Python function, `seven`"):
        evotick.evaluate(champion)


@pytest.mark.parametrize("in_one_module", [False, True])
def test_another_package_adds_a_task_a_controller_and_a_robot(tmp_path, in_one_module):
    example = Path(shutil.copytree(Path(__file__).parents[2] / "examples/plugin", tmp_path / "plugin"))
    project = (example / "pyproject.toml").read_text()
    if in_one_module:
        package = example / "my_robots"
        parts = [(package / f"{name}.py").read_text() for name in ("explore", "reflex", "__init__")]
        (package / "explore.py").write_text("import evotick_evolution.runs.loading\n" + "\n".join(parts))
        project = re.sub(r'"my_robots[.\w]*:', '"my_robots.explore:', project)
    groups = tomllib.loads(project)["project"]["entry-points"]
    (info := tmp_path / "my_robots-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-robots\nVersion: 1")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in entries.items()) for group, entries in groups.items()
        )
    )
    evolve = "-m evotick evolve explore --controller reflex --set robot=tiny --generations 5 --out run"
    plug_in_first = ["-c", "import my_robots.explore, evotick; evotick.load_champion('run')"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(example)])}
    for words in (evolve.split(), ["-m", "evotick", "run", "run", "--seconds", "0.3"], plug_in_first):
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    stored = json.loads((tmp_path / "run/champion.json").read_text())
    assert stored["fitness"] > 10
    assert stored["experiment"]["robot"]["radius_cm"] == 2

import asyncio
import csv
import errno
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evotick
from champions import QUICK, QUICK_DEFAULT, random_champion
from evotick_drivers.fpta.emulator import serve_chip
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.runs import loop
from evotick_evolution.runs.checkpoint import load_checkpoint
from evotick_evolution.runs.folder import RunFolder
from evotick_evolution.tasks.base import Task
from evotick_sims.chip.model import ChipModel
from rigs import WireChip, eventually, python_process, refusing_port


def evolve(out, task="avoid", settings=QUICK_DEFAULT, **options):
    options = {"generations": 6, "workers": 1, "progress": False} | options
    return evotick.evolve(task, out=out, settings=settings, **options)


def files(folder):
    return [Path(folder, name).read_bytes() for name in ("checkpoint.msgpack", "champion.json", "generations.csv")]


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


def test_the_default_run_makes_a_real_avoider(avoider):
    again = evotick.evaluate(avoider.champion, seed=5, workers=1)
    assert avoider.success
    assert avoider.trials == 180
    assert avoider.fitness >= 500
    assert avoider.squares >= 35
    assert again.fitness > 450
    assert again.crash_rate < 0.05
    assert again.unsettled_steps == 0
    assert avoider.report.read_text().count("<svg") == 2


def test_results_depend_on_the_seed_and_not_on_the_cores(tmp_path):
    # Long enough for the second process to join in.
    options = {
        "controller": "mlp",
        "generations": 150,
        "settings": QUICK_DEFAULT | {"trial.count": 8, "trial.duration_s": 60},
    }
    evolve(tmp_path / "one", **options), evolve(tmp_path / "two", workers=2, **options)
    evolve(tmp_path / "other", seed=2, **options | {"generations": 3})
    assert files(tmp_path / "one") == files(tmp_path / "two")
    assert rows(tmp_path / "one/generations.csv")[2] != rows(tmp_path / "other/generations.csv")[2]


def test_without_noise_the_best_never_falls(tmp_path):
    still = {"vary": {}, "robot.motor_noise": 0, "robot.ir_noise": 0, "arena.start_heading_deg": 0}
    for generations in (3, 4, 9):
        evolve(tmp_path, controller="mlp", search="paper", generations=generations, settings=QUICK | still)
    best = [float(row["best"]) for row in rows(tmp_path / "generations.csv")]
    assert best == sorted(best)
    assert best[-1] > best[0]


def test_a_write_that_is_cut_short_loses_only_its_generation(tmp_path, monkeypatch):
    evolve(tmp_path / "whole")
    evolve(tmp_path / "cut", generations=5)

    def fill_the_disk(descriptor):
        os.ftruncate(descriptor, 100)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fill_the_disk)
        with pytest.raises(evotick.InputError, match="cannot write"):
            evolve(tmp_path / "cut")
    assert load_checkpoint(tmp_path / "cut/checkpoint.msgpack").generation == 5
    evolve(tmp_path / "cut")
    assert files(tmp_path / "whole") == files(tmp_path / "cut")


async def test_a_killed_run_ends_as_one_that_was_never_saved(tmp_path):
    settings = [f"{key}={value}" for key, value in QUICK_DEFAULT.items()]
    line = [
        "evolve",
        "avoid",
        "--controller",
        "mlp",
        "--out",
        tmp_path,
        "--workers",
        "1",
        *(f"--set={each}" for each in settings),
    ]
    async with python_process("-m", "evotick", *line, "--generations", "1000000"):
        await eventually(lambda: (tmp_path / "generations.csv").exists() and rows(tmp_path / "generations.csv"), 120)
    last = load_checkpoint(tmp_path / "checkpoint.msgpack").generation + 3
    evolve(tmp_path, controller="mlp", generations=last)
    resumed = load_checkpoint(tmp_path / "checkpoint.msgpack")
    task = evotick.commands.evolve.task_of(resumed.experiment)
    unsaved = loop.run_generations(
        loop.initialise(resumed.experiment, task), task, evotick.commands.backends.LocalBackend(1)
    )
    assert np.array_equal(resumed.state.ranked, unsaved.state.ranked)
    assert resumed.history == unsaved.history


def test_a_folder_never_takes_another_run(tmp_path):
    evolve(tmp_path / "run", generations=1)
    before = files(tmp_path / "run")
    with pytest.raises(evotick.InputError, match="its seed is 1, not 2"):
        evolve(tmp_path / "run", seed=2)
    with pytest.raises(evotick.InputError, match="not empty"):
        evolve(tmp_path)
    with RunFolder(tmp_path / "run"), pytest.raises(evotick.InputError, match="another evotick is writing"):
        evolve(tmp_path / "run")
    assert files(tmp_path / "run") == before
    (tmp_path / "run/checkpoint.msgpack").write_bytes(before[0][:-9] + b"123456789")
    with pytest.raises(evotick.InputError, match="damaged"):
        evolve(tmp_path / "run")


async def test_own_fitness_in_a_notebooks_loop_with_nan_reported(tmp_path):
    def eastward(run):
        return np.where(run.x_cm[-1] > run.x_cm[0], run.x_cm[-1], np.nan)

    arena = {"width_cm": 500, "height_cm": 500, "start_cm": [250, 250], "start_heading_deg": 0}
    result = evolve(tmp_path, controller="mlp", fitness=eastward, arena=arena, generations=15)
    assert result.fitness > 310
    assert int(rows(tmp_path / "generations.csv")[0]["invalid"]) > 0
    with pytest.raises(evotick.InputError, match="scored by a Python function"):
        evotick.evaluate(result.champion)


@pytest.mark.parametrize(
    ("task", "headings"),
    [
        ("homing", ["Its filters on its first view", "Their outputs"]),
        ("light-switch", ["Weights into the motor neurons"]),
        ("t-maze", ["Weights into the motor neurons"]),
        ("predator-prey", ["Master tournament"]),
    ],
)
def test_reports(tmp_path, task, headings):
    page = evolve(tmp_path, task, generations=3).report.read_text()
    assert all(heading in page for heading in headings)
    if task == "predator-prey":
        assert 0 < evotick.evaluate(tmp_path / "rival.json", trials=4).fitness <= 1


def test_a_plastic_runs_report_shows_its_rules(tmp_path):
    page = evolve(tmp_path, "light-switch", generations=3, controller="plastic").report.read_text()
    assert "Learning rules" in page
    assert "Weights into the motor neurons" in page


@pytest.mark.parametrize("kind", ["fpta", "ctrnn", "plastic"])
def test_a_stage_starts_from_the_one_before(tmp_path, kind):
    evolve(tmp_path / "avoid", controller=kind, generations=1)
    if kind == "plastic":
        with pytest.raises(evotick.InputError, match="cannot start from that run"):
            evolve(tmp_path / "homing", "homing", controller=kind, start_from=tmp_path / "avoid")
        return
    settings = QUICK_DEFAULT | {"search.tuning": False}
    evolve(tmp_path / "homing", "homing", settings, controller=kind, generations=1, start_from=tmp_path / "avoid")
    before, after = (load_checkpoint(tmp_path / name / "checkpoint.msgpack") for name in ("avoid", "homing"))
    best = before.state.ranked[0]
    assert any(
        np.array_equal(each[:6144], best) if kind == "fpta" else set(best) <= set(each) for each in after.state.ranked
    )


async def test_two_remote_chips_give_the_models_run_even_if_one_is_lost(tmp_path):
    settings, lost = QUICK_DEFAULT | {"trial.duration_s": 4, "search.warm_up_generations": 1}, FaultInjector()
    async with serve_chip(ChipModel()) as first, serve_chip(doomed := ChipModel(), lost) as second:
        work = asyncio.create_task(
            asyncio.to_thread(evolve, tmp_path / "far", settings=settings, generations=3, chip=[first, second])
        )
        await eventually(lambda: len(doomed._circuit.cells))
        lost.faults = Faults(disconnect=1.0)
        far = await work
    near = evolve(tmp_path / "near", settings=settings, generations=3)
    assert json.loads(far.champion.read_text())["genome"] == json.loads(near.champion.read_text())["genome"]
    assert far.fitness == pytest.approx(near.fitness)


@pytest.mark.parametrize(
    ("task", "kind", "wire"),
    [
        ("avoid", "fpta", "tcp"),
        ("avoid", "ctrnn", "tcp"),
        ("light-switch", "plastic", "serial"),
        ("predator-prey", "fixed", "tcp"),
    ],
)
def test_the_batch_loop_and_the_tick_loop_give_the_same_trace(tmp_path, task, kind, wire):
    champion = random_champion(task, 2, controller=kind, trial__duration_s=12, robot__delay_s=0.2, robot__deadband=1)
    results = [
        evotick.evaluate(champion, trials=2, trace=tmp_path / f"{how}.csv", wire=how, workers=1) for how in (None, wire)
    ]
    batch, ticked = (np.loadtxt(tmp_path / f"{how}.csv", delimiter=",", skiprows=1) for how in (None, wire))
    assert list(rows(tmp_path / "None.csv")[0])[:5] == ["trial", "t_s", "x_cm", "y_cm", "heading_deg"]
    assert np.ptp(batch[:, 4]) > 1
    assert ticked == pytest.approx(batch, abs=1e-5)
    assert results[0].fitness == pytest.approx(results[1].fitness)


def test_mistakes_exit_with_one_message(tmp_path):
    with refusing_port() as port:
        for status, words, *line in [
            (
                2,
                "did you mean `robot.deadband`",
                "evolve",
                "avoid",
                "--out",
                "x",
                "--set",
                "robot.deadbnad=4",
            ),
            (2, "cannot read", "evaluate", "nothing.json"),
            (
                1,
                "cannot reach the chip",
                "evolve",
                "avoid",
                "--out",
                "x",
                "--chip",
                f"tcp://127.0.0.1:{port}",
            ),
        ]:
            done = subprocess.run(
                [sys.executable, "-m", "evotick", *line], cwd=tmp_path, capture_output=True, text=True
            )
            assert done.returncode == status
            assert words in done.stderr
            assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_visual_warm_up_is_climbed_and_is_not_repeated_for_the_same_task(tmp_path):
    evolve(tmp_path / "avoid", generations=1)
    settings = QUICK_DEFAULT | {"search.warm_up_generations": 40}
    evolve(tmp_path / "homing", "homing", settings, generations=40, start_from=tmp_path / "avoid")
    for name, task in (("again", "homing"), ("maze", "maze")):
        evolve(tmp_path / name, task, settings, generations=1, start_from=tmp_path / "homing")
    homing = rows(tmp_path / "homing/generations.csv")
    stages = [rows(tmp_path / name / "generations.csv")[-1]["stage"] for name in ("homing", "again", "maze")]
    assert stages == ["warm-up", "task", "warm-up"]
    filters, tuning = (np.array([float(row["mean"]) for row in part]) for part in (homing[:24], homing[24:]))
    assert filters[-1] > filters[0] + 0.02
    assert tuning[-1] > tuning[0] + 0.02
    before, after = (load_checkpoint(tmp_path / name / "checkpoint.msgpack").state for name in ("homing", "again"))
    assert np.array_equal(after.distribution.prior_mean, before.distribution.prior_mean, equal_nan=True)
    assert load_checkpoint(tmp_path / "maze/checkpoint.msgpack").state.distribution is None


def test_a_tuning_that_is_near_enough_goes_on_and_one_that_is_not_starts_afresh(tmp_path):
    settings = QUICK_DEFAULT | {"search.warm_up_generations": 30, "search.patience": 10, "success.sets": 20}
    options = {"task": "homing", "controller": "mlp", "generations": 41}
    evolve(tmp_path / "patient", settings=settings | {"search.shortfall": 2}, **options)
    evolve(tmp_path / "hasty", settings=settings, **options)
    patient, hasty = (load_checkpoint(tmp_path / name / "checkpoint.msgpack") for name in ("patient", "hasty"))
    assert [run.history[-1].stage for run in (patient, hasty)] == ["task", "warm-up"]


def test_each_attempt_at_a_hard_task_is_longer_than_the_last(tmp_path):
    evolve(tmp_path, settings=QUICK_DEFAULT, controller="mlp", generations=20)
    assert load_checkpoint(tmp_path / "checkpoint.msgpack").state.restarts == [4, 10, 18]


@pytest.mark.parametrize(("task", "kind"), [("avoid", "fpta"), ("avoid", "mlp"), ("light-switch", "ctrnn")])
def test_any_lone_robots_task_can_be_tuned(tmp_path, task, kind):
    evolve(
        tmp_path, task, QUICK_DEFAULT | {"search.tuning": True, "search.patience": 0}, controller=kind, generations=4
    )
    assert load_checkpoint(tmp_path / "checkpoint.msgpack").state.distribution.age > 0


@pytest.mark.parametrize("repeats", [0, 2])
def test_trials_that_a_candidate_failed_come_back_in_training(tmp_path, monkeypatch, repeats):
    trained_on, play = [], Task.make_env
    monkeypatch.setattr(Task, "make_env", lambda *args: trained_on.extend(args[3] * (len(args[2]) > 1)) or play(*args))
    bar = {"success": {"fitness": 0, "squares": 0, "crashes": 0, "sets": 200}, "trial.count": 4}
    bar |= {"search.patience": 0, "search.warm_up_generations": 0}
    evolve(tmp_path, settings=QUICK_DEFAULT | bar | {"search.hard_trials": repeats}, generations=8, controller="mlp")
    assert any(trial.key[1] == StreamId.VALIDATION for trial in trained_on) == bool(repeats)


@pytest.mark.parametrize("scramble", [False, True])
async def test_a_remote_chip_is_scrambled_before_each_trial(scramble):
    class Noting(WireChip):
        def program(self, config):
            programs.append(config)

    programs, champion = [], random_champion(trial__duration_s=0.2, trial__scramble_chip=scramble)
    async with serve_chip(Noting()) as url:
        programs.clear()
        await asyncio.to_thread(evotick.evaluate, champion, trials=2, chip=url)
    assert [each == champion.on_chip()[0] for each in programs] == ([False, True] if scramble else [True]) * 2
    assert len(set(programs)) == 1 + 2 * scramble


def test_tuning_counts_every_scoring(tmp_path, monkeypatch):
    robots, build = [], Fpta.build
    monkeypatch.setattr(Fpta, "build", lambda *args: robots.append(len(args[1]) * len(args[2])) or build(*args))
    monkeypatch.setattr("evotick.commands.evolve.write_report", lambda *_: None)
    settings = QUICK_DEFAULT | {"trial.count": 6, "search.warm_up_generations": 0, "search.patience": 0}
    result = evolve(tmp_path, "homing", settings, generations=3)
    # A nudged dial's eight lanes of sixty glances are as many steps as six whole trials.
    probes = len(load_checkpoint(tmp_path / "checkpoint.msgpack").state.distribution.centre) + 1
    assert result.evaluations == pytest.approx((sum(robots) - 8 * probes) / 6 + probes, abs=0.5)


def test_the_maze_is_practised_in_the_empty_room_where_nothing_is_a_success(tmp_path, monkeypatch):
    cylinders, play = [], Task.make_env
    monkeypatch.setattr(Task, "make_env", lambda *args: cylinders.append(len(args[1].arena.cylinders)) or play(*args))
    settings = QUICK_DEFAULT | {"search.practice_generations": 2, "success.fitness": -1e9, "success.reached": 0}
    assert evolve(tmp_path, "maze", settings, controller="mlp").generations == 5
    assert [row["stage"] for row in rows(tmp_path / "generations.csv")] == ["warm-up"] * 4 + ["task"]
    assert [count for count, _ in itertools.groupby(cylinders)] == [5, 0, 5]  # The first only checks the arena.


@pytest.mark.parametrize(
    ("task", "settings", "reported"),
    [
        ("homing", {"search.finalists": 3}, "search.finalists makes no difference"),
        ("avoid", {"search.cooling_generations": 3}, "search.cooling_generations makes no difference"),
        ("light-switch", {"search.warm_up_generations": 3, "search.population": 16}, "warm_up_generations makes no"),
        ("avoid", {"search.tuning": True, "controller": "plastic"}, "so this run breeds"),
        ("homing", {"search.patience": 3}, ""),
        ("avoid", {"search.finalists": 3}, ""),
    ],
)
def test_a_setting_that_the_search_does_not_use_is_reported(tmp_path, task, settings, reported, caplog):
    evolve(tmp_path, task, QUICK | {"controller": "mlp"} | settings, generations=1)
    assert reported in caplog.text
    assert caplog.text.count("search.") == bool(reported)

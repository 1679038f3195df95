"""What each release stored opens in this one."""

import csv
import json
import math
import shutil
from pathlib import Path

import pytest

import evotick
from evotick_evolution.runs.checkpoint import load_checkpoint


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).parents[1] / "released/0.1.0", tmp_path / "stored"))


def test_a_champion_scores_as_it_did(stored):
    champion = evotick.load_champion(stored / "run")
    before = evotick.evolve("homing", out=stored / "run", generations=2, settings={"success.sets": 1}, workers=1)
    assert before.fitness == pytest.approx(champion.fitness, abs=1e-3)


@pytest.mark.parametrize("task", ["homing", "run/experiment.toml"])
def test_a_run_goes_on_with_the_search_that_began_it(stored, task, monkeypatch):
    monkeypatch.chdir(stored)
    options = {"out": "run", "generations": 3, "workers": 1}
    with pytest.raises(evotick.InputError, match="holds another run"):
        evotick.evolve(task, settings={"success.sets": 1, "search.population": 50}, **options)
    history = load_checkpoint(Path("run/checkpoint.msgpack")).history
    evotick.evolve(task, settings={"success.sets": 1}, **options)
    after = load_checkpoint(Path("run/checkpoint.msgpack"))
    assert (after.history[:2], after.evaluations, after.experiment.search.tuning) == (history, 60, False)


def test_a_study_takes_another_seed_with_the_search_that_began_it(stored):
    evotick.study(stored / "study.toml", out=stored / "study", seeds=2, workers=1)
    runs = [load_checkpoint(file) for file in stored.glob("study/runs/*/*/checkpoint.msgpack")]
    assert [run.evaluations for run in runs] == [40, 40]


VERSION_2 = Path(__file__).parents[1] / "released/0.2.0"
EXPECTED = json.loads((VERSION_2 / "expected.json").read_text())
"""What 0.2.0 itself gave for these files."""


@pytest.mark.parametrize("name", ["chip", "paper", "tuned", "plastic", "rivals", "voice"])
def test_a_run_of_0_2_keeps_its_score_and_goes_on_as_it_would_have(name, tmp_path):
    run, expected = Path(shutil.copytree(VERSION_2 / name, tmp_path / name)), EXPECTED[name]
    assert evotick.evaluate(run, trials=4, workers=1).fitness == pytest.approx(expected["fitness"])
    evotick.evolve(expected["task"], out=run, generations=len(expected["means"]), workers=1, progress=False)
    rows = csv.DictReader((run / "generations.csv").read_text().splitlines())
    assert [float(row["mean"]) for row in rows] == pytest.approx(expected["means"])


def test_a_study_of_0_2_takes_another_seed(tmp_path):
    out = shutil.copytree(VERSION_2 / "study", tmp_path / "study")
    evotick.study(VERSION_2 / "study.toml", out=out, seeds=2, workers=1, progress=False)
    rows = list(csv.DictReader((out / "runs.csv").read_text().splitlines()))
    assert [row["seed"] for row in rows] == ["1", "1", "2", "2"]
    assert [float(row["fitness"]) for row in rows[:2]] == pytest.approx(EXPECTED["study"]["fitness"])


def test_learning_goes_on_from_a_state_of_0_2(tmp_path):
    state, recording = shutil.copy(VERSION_2 / "learned.json", tmp_path), tmp_path / "run.mcap"
    evotick.adapt(VERSION_2 / "plastic", state=state, fast=True, seconds=0.2, record=recording)
    stored = json.loads((VERSION_2 / "learned.json").read_text())
    assert evotick.Recording(recording).info.scene["learned"] == stored | {"self_model": None}


def test_a_recording_of_0_2_opens_whole():
    ticks = list(evotick.Recording(VERSION_2 / "run.mcap"))
    assert [tick.inner["flow"] for tick in ticks] == [1.5] * 3
    assert all(math.isnan(tick.inner["broken"]) for tick in ticks)

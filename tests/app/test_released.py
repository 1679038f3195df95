"""What each release stored opens in this one."""

import shutil
from pathlib import Path

import pytest

import evotick
from evotick_evolution.checkpoint import load_checkpoint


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
    assert (after.history[:2], after.progress.evaluations, after.progress.tuning) == (history, 60, None)


def test_a_study_takes_another_seed_with_the_search_that_began_it(stored):
    evotick.study(stored / "study.toml", out=stored / "study", seeds=2, workers=1)
    runs = [load_checkpoint(file) for file in stored.glob("study/runs/*/*/checkpoint.msgpack")]
    assert [run.progress.evaluations for run in runs] == [40, 40]

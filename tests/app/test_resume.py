"""A run goes on with its own settings and its own data, wherever they have been moved."""

import shutil

import numpy as np
import pytest
import soundfile
from PIL import Image

import evotick
from champions import QUICK_DEFAULT
from evotick_evolution.runs.checkpoint import load_checkpoint
from evotick_evolution.tasks.voice.synthesis import WORDS, synthesised

QUIET = {"workers": 1, "progress": False}
SMALL = {"settings": QUICK_DEFAULT, "controller": "mlp"} | QUIET


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    monkeypatch.setattr("evotick.commands.evolve.write_report", lambda *_: None)


def test_a_run_resumes_with_its_stored_settings(tmp_path):
    settings = QUICK_DEFAULT | {"search.tuning": False}
    evotick.evolve("avoid", out=tmp_path / "first", generations=1, **SMALL)
    options = {"controller": "mlp", "seed": 4, "settings": settings, "start_from": tmp_path / "first"} | QUIET
    evotick.evolve("maze", out=tmp_path / "whole", generations=3, **options)
    evotick.evolve("maze", out=tmp_path / "parts", generations=2, **options)
    assert evotick.evolve("maze", out=tmp_path / "parts", **QUIET).generations == 2
    evotick.evolve("maze", out=tmp_path / "parts", generations=3, **QUIET)
    assert (tmp_path / "parts/checkpoint.msgpack").read_bytes() == (tmp_path / "whole/checkpoint.msgpack").read_bytes()
    with pytest.raises(evotick.InputError, match=r"its search\.tuning is False, not True"):
        evotick.evolve("maze", out=tmp_path / "parts", settings={"search.tuning": True})
    with pytest.raises(evotick.InputError, match="holds another run"):
        evotick.evolve("homing", out=tmp_path / "parts")


def make_survey(folder, shade):
    (photos := folder.with_name(f"photos-{shade}")).mkdir(parents=True)
    for name in ("10_10", "10_100", "75_10", "75_100"):
        Image.new("RGB", (256, 32), (shade, 0, 0)).save(photos / f"{name}.png")
    shutil.rmtree(folder, ignore_errors=True)
    return evotick.survey(photos, out=folder).experiment


def test_a_swapped_survey_is_refused(tmp_path):
    file, study = make_survey(tmp_path / "room", 100), tmp_path / "study.toml"
    study.write_text("seeds = 1\n[[condition]]\nname = 'a'\nsettings = { task = 'room/homing.toml', generations = 1 }")
    runs = [
        lambda: evotick.evolve(file, out=tmp_path / "run", generations=1, **SMALL),
        lambda: evotick.study(study, out=tmp_path / "study", settings=QUICK_DEFAULT | {"controller": "mlp"}, **QUIET),
    ]
    for run in runs:
        run()
    make_survey(tmp_path / "room", 200)
    for run in runs:
        with pytest.raises(evotick.InputError, match="began with other data"):
            run()


def test_swapped_recordings_are_refused(tmp_path):
    def record(seed):
        for word in WORDS:
            (tmp_path / "data" / word).mkdir(parents=True, exist_ok=True)
            soundfile.write(tmp_path / "data" / word / "a.wav", synthesised(word, np.random.default_rng(seed)), 8000)
        evotick.evolve("voice", data=tmp_path / "data", out=tmp_path / "run", generations=1, **SMALL)

    record(1), record(1)
    with pytest.raises(evotick.InputError, match="began with other data"):
        record(2)


@pytest.mark.parametrize("task", ["after/room/homing.toml", "after/run/experiment.toml", "homing"])
def test_a_run_that_is_moved_with_its_survey_resumes(tmp_path, task, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evotick.evolve(make_survey(tmp_path / "before/room", 100), out="before/run", generations=1, **SMALL)
    (tmp_path / "before").rename("after")
    assert evotick.evaluate("after/run", trials=2, workers=1).trials == 2
    evotick.evolve(task, out="after/run", generations=2, **SMALL)
    assert len(load_checkpoint(tmp_path / "after/run/checkpoint.msgpack").history) == 2

"""Each page's examples, run in order as they are written; and the example programs."""

import inspect
import re
import runpy
import shlex
import subprocess
import sys
import types
from pathlib import Path

import msgspec.inspect
import numpy as np
import pytest
import soundfile
from PIL import Image

import evotick
from evotick.cli import main
from evotick_evolution.adaptation.schedules import read_schedule
from evotick_evolution.config import _keys
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.studies.plan import read_plan
from evotick_evolution.tasks.voice.synthesis import synthesised
from evotick_runtime import components

ROOT = Path(__file__).parents[2]


def add_a_word():
    soundfile.write("word.wav", synthesised("synthetic-charge", np.random.default_rng(1)), 8000)


def add_a_drive_and_photos():
    evotick.calibrate("drive.mcap", out="unused.toml", drive=True, clock=evotick.VirtualClock())
    Path("photos").mkdir()
    for name in ("10_10", "10_100", "75_10", "75_100"):
        Image.effect_noise((256, 32), 40).save(f"photos/{name}.jpg")


PAGES = {
    "README.md": None,
    "docs/first-steps.md": add_a_word,
    "docs/own-task.md": None,
    "docs/extending.md": None,
    "docs/adaptation.md": None,
    "docs/recovery.md": None,
    "docs/robustness.md": None,
    "docs/studies.md": None,
    "docs/real-world.md": add_a_drive_and_photos,
}


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if PAGES[page]:
        PAGES[page]()
    for language, name, text in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M):
        if language == "toml":
            Path(name).write_text(text)
        elif language == "python":
            exec(text, {})
        for line in re.findall(r"\bevotick .*", text) if language == "sh" else ():
            monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
            with pytest.raises(SystemExit) as ending:
                main()
            assert ending.value.code == 0, line
    assert list(tmp_path.glob("runs/*/report.html"))


def test_every_setting_is_in_the_manual(monkeypatch):
    """In code type, and in the part of the page that is about its table."""
    ours = {name: each for name, each in components._DEFINED.items() if name[0].startswith("evotick")}
    monkeypatch.setattr(components, "_DEFINED", ours)
    first, *parts = (ROOT / "docs/settings.md").read_text().split("\n## ")
    for key, _ in _keys(msgspec.inspect.type_info(Experiment), ""):
        table, *rest = re.sub(r"^rival\.(?=robot\.|controller\.)", "", key).split(".")
        part = next((each for each in parts if table in each.partition("\n")[0].lower()), first)
        named = set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", part))))
        assert not rest or "_table." in key or rest[-1] in named, key


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`(evotick\w*/[\w/]+\.pyi?)`", (ROOT / "docs/architecture.md").read_text())
    assert len(names) > 20
    assert [name for name in names if not list(ROOT.glob(f"*/{name}"))] == []


def test_the_example_files_are_valid():
    assert (
        len(read_schedule(ROOT / "examples/schedule.toml"))
        == len(read_plan(ROOT / "examples/study.toml").conditions)
        == 3
    )


@pytest.mark.parametrize("name", ["twelve-faults", "mixtures", "oracles", "grey-walls", "t-maze"])
def test_the_studies_of_adaptation_are_valid(name):
    assert len(read_plan(ROOT / f"examples/adaptation/{name}.toml").conditions) >= 3


@pytest.mark.parametrize(
    ("name", "least"), [("own_task", 30), ("own_sensor", 100), ("own_rule", 4), ("own_search", 500), ("with_neat", 500)]
)
def test_a_short_example_evolves_what_it_says(name, least, tmp_path):
    script = ROOT / f"examples/{name}.py"
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[0]) > least
    assert "without a worker" not in done.stderr
    assert len(script.read_text().splitlines()) <= 30


def test_every_public_name_has_a_docstring():
    for name in {*evotick.__all__} - {"IR_NAMES"}:
        value = getattr(evotick, name)
        assert not (inspect.getdoc(value) or f"{name}(").startswith(f"{name}("), name
        for key, member in vars(value).items():
            if isinstance(member, property | types.FunctionType) and not key.startswith("_") and key != "fitness":
                assert inspect.getdoc(getattr(value, key)), f"{name}.{key}"


def test_pycma_finds_an_avoider():
    pytest.importorskip("cma")
    assert runpy.run_path(ROOT / "examples/with_pycma.py")["result"].fitness > 500


def test_pyribs_fills_an_archive():
    pytest.importorskip("ribs")
    archive = runpy.run_path(ROOT / "examples/with_pyribs.py")["archive"]
    assert len(archive) > 15
    assert archive.stats.obj_max > 300

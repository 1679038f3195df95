"""Every command writes whole files, one writer at a time, and never over what is there."""

import ast
import errno
import json
import os
from pathlib import Path

import pytest

import evotick
from champions import QUICK_DEFAULT, random_champion
from evotick_runtime.output import claim_file, claim_folder, new_numbered_folder
from rigs import Wheels, forward

SMALL = {"trial__duration_s": 2, "success__sets": 1}
WRITERS = {
    "net.py": lambda path: evotick.export(random_champion(controller="mlp"), path),
    "fitted.toml": lambda path: evotick.calibrate("../drive.mcap", out=path),
    "trace.csv": lambda path: evotick.evaluate(random_champion(**SMALL), trace=path, workers=1),
    "ticks.csv": lambda path: evotick.replay("../drive.mcap", csv=path),
    "whole.cir": lambda path: evotick.analyse(sparse_circuit(), out="../analysis", spice=path, workers=1),
}
each_writer = pytest.mark.parametrize("name", WRITERS)


def sparse_circuit():
    champion = random_champion(**SMALL)
    champion.genome[24:] = 0
    return champion


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    evotick.run(forward, robot=Wheels(), seconds=5, clock=evotick.VirtualClock(), record=tmp_path / "drive.mcap")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def names_here():
    return sorted(entry.name for entry in Path().iterdir())


@each_writer
def test_a_full_disk_leaves_no_file(name, monkeypatch):
    def fill_the_disk(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(evotick.InputError, match=r"cannot write .*No space left"):
        WRITERS[name](name)
    assert names_here() == []


@each_writer
def test_a_second_writer_is_refused_and_so_is_a_later_one(name):
    with claim_file(Path(name)), pytest.raises(evotick.InputError, match="another evotick is writing"):
        WRITERS[name](name)
    Path(name).write_text("precious")
    with pytest.raises(evotick.InputError, match="never overwritten"):
        WRITERS[name](name)
    assert (names_here(), Path(name).read_text()) == ([name], "precious")


def test_a_folder_or_a_learned_state_that_is_in_use_is_refused():
    with claim_folder(Path("out")), claim_file(Path("state.json")):
        for call in (
            lambda: evotick.analyse(sparse_circuit(), out="out", workers=1),
            lambda: evotick.survey("photos", out="out"),
            lambda: evotick.adapt(random_champion("light-switch"), fast=True, state="state.json"),
        ):
            with pytest.raises(evotick.InputError, match="another evotick is writing"):
                call()
    assert new_numbered_folder(Path("runs/demo")) != new_numbered_folder(Path("runs/demo"))


def test_a_reset_keeps_a_copy_of_what_was_learned():
    champion = random_champion("light-switch", 2)
    evotick.adapt(champion, fast=True, seconds=3, state="state.json")
    learned = json.loads(Path("state.json").read_text())
    Path("reset.toml").write_text('[[change]]\nlearning = "reset"')
    evotick.adapt(champion, fast=True, seconds=0.1, state="state.json", schedule="reset.toml")
    assert json.loads(Path("state.life-0.json").read_text()) == learned
    assert json.loads(Path("state.json").read_text())["weights"] != learned["weights"]


def test_only_a_failed_checkpoint_ends_an_evolution(monkeypatch, caplog):
    def replace(partial, path):
        if path.name in ("generations.csv", "experiment.toml", "report.html"):
            raise PermissionError(errno.EACCES, "The file is open in another program")
        os.replace(partial, path)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    result = evotick.evolve(out="run", controller="mlp", generations=2, settings=QUICK_DEFAULT, workers=1)
    assert evotick.load_champion(result.champion).generation == 2
    assert caplog.text.count("generations.csv: The file is open in another program") == 1


def test_no_other_module_writes_a_file():
    def writes(call):
        name, modes = getattr(call.func, "attr", getattr(call.func, "id", "")), map(ast.unparse, call.args)
        return name in ("write_text", "write_bytes", "savefig") or (
            name == "open" and any(m[:2] in ("'w", "'x", "'a") for m in modes)
        )

    writers = {
        file.name
        for file in Path(__file__).parents[2].glob("*/evotick*/**/*.py")
        if any(writes(node) for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Call))
    }
    assert writers == {"output.py"}

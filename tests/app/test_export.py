import ctypes
import runpy
import subprocess

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_runtime.controllers.input_map import InputMap
from evotick_sims.trials import Trial


def from_python(file, _compiler):
    module = runpy.run_path(str(file))
    module["reset"](3)
    return module["step"], module["weights"]


def from_c(file, compiler):
    flags = ["-std=c99", "-Wall", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run([compiler("cc"), *flags, file, "-o", file.with_suffix(".so"), "-lm"], check=True)
    library, commands = ctypes.CDLL(file.with_suffix(".so")), (ctypes.c_double * 2)()
    library.controller_reset(3)

    def step(senses):
        library.controller_step((ctypes.c_double * len(senses))(*senses), commands)
        return list(commands)

    return step, (ctypes.c_double * 144).in_dll(library, "weights")


@pytest.mark.parametrize(("name", "load"), [("net.py", from_python), ("net.c", from_c)])
@pytest.mark.parametrize(
    "controller",
    [
        {"kind": "mlp", "hidden": [4, 3]},
        {"kind": "ctrnn"},
        {"kind": "fixed"},
        {"kind": "modulated", "hidden": [3]},
        {"kind": "plastic"},
        {"kind": "plastic", "encoding": "synapse"},
    ],
    ids=str,
)
def test_exported_code_gives_our_trace(tmp_path, outside_program, controller, name, load):
    champion = random_champion("light-switch", controller=controller)
    assert evotick.export(champion, tmp_path / name, rate_hz=5).senses == champion.needs
    step, weights = load(tmp_path / name, outside_program)
    ours, input_map = (
        champion.batch(Trial((1,))),
        InputMap(champion.experiment.controller.inputs, champion.needs, 1),
    )
    if controller["kind"] == "plastic":
        assert 0.09 < max(weights) < 0.1
        ours.weights[0, :, 0] = list(weights)
    for senses in np.random.default_rng(0).random((60, len(champion.needs))):
        assert step(senses.tolist()) == pytest.approx(
            ours.act(input_map(senses[:, None]), 0.2, np.ones(1, bool))[:, 0], abs=1e-7
        )


def test_what_cannot_be_exported(tmp_path):
    (tmp_path / "mine.c").write_text("mine")
    for kind, name, message in [
        ("fpta", "a.c", "only a network"),
        ("mlp", "a.rs", ".c or .py"),
        ("mlp", "mine.c", "never overwritten"),
    ]:
        with pytest.raises(evotick.InputError, match=message):
            evotick.export(random_champion(controller=kind), tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]

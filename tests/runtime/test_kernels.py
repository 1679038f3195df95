"""The vector type, and the cache of compiled kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evotick_runtime
from evotick_runtime.compile import lanes
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.compile.lanes import absolute, broadcast, load, maximum, minimum, rounded, sqrt, store, where

POOL = """
import numpy as np
from evotick_runtime.controllers.input_map import InputMap
print(InputMap(["a+b"], ["a", "b"], 1)(np.array([[1.0], [2.0]]))[0, 0])
"""


def python(program, **environment):
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "compiling" in done.stderr


def every_operation(rows, out):
    a, b = load(rows, 0), load(rows, 1)
    total = first = a
    total += b
    store(out, 0, total - first * b / 3.0)
    store(out, 1, sqrt(absolute(-a)) + rounded(b))
    store(out, 2, maximum(a, b))
    store(out, 3, minimum(a, 0.5))
    store(out, 4, where(((a < b) & ~(b >= 1.0)) | (a <= -2.0), a, 7.0))
    store(out, 5, lanes.lane_sum(b) + lanes.first_lane(b) + lanes.any_lane(b > 9.0))
    store(out, 6, lanes.lane_bits(a > b) + lanes.trailing_zeros(40) + lanes.first_lane(broadcast(2.0)))


@pytest.mark.parametrize(("dtype", "width"), [(np.float64, 8), (np.float32, 16)])
def test_compiled_lanes_do_what_their_numpy_bodies_say(dtype, width):
    rows = np.random.default_rng(0).normal(0, 2, (2, width)).astype(dtype)
    rows[0, 1], rows[1, 2], rows[1, 3] = np.nan, 2.5, -0.5
    compiled, plain = np.zeros((2, 7, width), dtype)
    kernel(every_operation)(rows, compiled), every_operation(rows, plain)
    assert compiled == pytest.approx(plain, rel=1e-5, nan_ok=True)
    assert plain[2, 1] == rows[1, 1]


def test_a_scripts_own_kernel():
    program = "from evotick_runtime.compile.kernels import kernel\n@kernel\ndef twice(x): return 2 * x\nprint(twice(4))"
    assert python(program)[0] == "8"


@pytest.mark.parametrize("suffix", [".nbc", ".nbi"])
def test_a_damaged_cache_is_mended(tmp_path, suffix):
    assert python(POOL, NUMBA_CACHE_DIR=str(tmp_path)) == ("1.5", True)
    (file,) = tmp_path.rglob(f"*{suffix}")
    file.write_bytes(b"")
    assert [python(POOL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == [("1.5", True), ("1.5", False)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_or_no_home_only_costs_the_compiling(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert python(full + POOL, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") == ("1.5", True)
    (tmp_path / "file").touch()
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "file")) | {"NUMBA_CACHE_DIR": ""}
    assert [python(POOL, **homeless) for _ in range(2)] == [("1.5", True)] * 2


@pytest.mark.parametrize("line", ["from evotick_runtime.gain import GAIN", "from evotick_runtime import gain"])
def test_an_edit_to_an_imported_module_is_noticed(tmp_path, line):
    package = Path(shutil.copytree(Path(evotick_runtime.__file__).parent, tmp_path / "evotick_runtime"))
    value = "GAIN" if line.endswith("GAIN") else "gain.GAIN"
    (package / "amplifier.py").write_text(
        f"{line}\nfrom evotick_runtime.compile.kernels import kernel\n@kernel\ndef amplified(x): return x * {value}"
    )
    program, results = "from evotick_runtime.amplifier import amplified; print(amplified(1))", []
    for gain in ("2", "2", "30"):
        (package / "gain.py").write_text(f"GAIN = {gain}")
        results.append(python(program, PYTHONPATH=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "cache")))
    assert results == [("2", True), ("2", False), ("30", True)]


def test_without_the_compiler_every_kernel_gives_the_same():
    program = """
import evotick
from champions import random_champion
room = {"width_cm": 30, "height_cm": 30, "target": {"centre_cm": [15, 30]}}
room["cylinders"] = [{"centre_cm": [2, 2], "radius_cm": 2}]
for task, kind, settings in [
    ("avoid", "fpta", {}), ("avoid", "dyna", {}), ("homing", "ctrnn", {"arena": room}), ("light-switch", "plastic", {})
]:
    champion = random_champion(task, 2, controller=kind, trial__duration_s=1.2, **settings)
    print(evotick.evaluate(champion, trials=1, workers=1, fitness=lambda run: run.commands.sum(axis=(0, 1))).fitness)
"""
    compiled, plain = (
        list(map(float, python(program, NUMBA_DISABLE_JIT=flag, PYTHONPATH=str(Path(__file__).parents[1]))[0].split()))
        for flag in "01"
    )
    assert len(set(compiled)) == 4
    assert plain == pytest.approx(compiled, abs=1e-3)

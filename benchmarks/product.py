"""Time every command and its Python twin, on a small input and on one ten times the usual size.

python benchmarks/product.py [--only WORD...]

`command` is the whole process. `python` is the call alone, the second time that it is made.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import tomli_w
from PIL import Image

from commands import command, timed
from evotick_evolution.tasks.voice.synthesis import WORDS, synthesised
from evotick_runtime.perception.mirror import Mirror, paint

KINDS = ("fpta", "mlp", "ctrnn", "plastic", "fixed", "routing", "threshold", "linear", "dyna")
NO_END = {
    "seed": 7001,
    "generations": 5,
    "search.warm_up_generations": 0,
    "success.fitness": 1e9,
    "success.sets": 2,
}
TWIN = """
import json, time, evotick
for out in ("a", "b"):
    start_s = time.perf_counter()
    evotick.{call}
print(json.dumps({{"call_s": time.perf_counter() - start_s}}))
"""


def make_inputs(folder):
    stream = np.random.default_rng(7001)
    for count in (10, 1000):
        side_cm, starts = 60 * count**0.5, stream.random((count, 2))
        walls = [{"points_cm": [p.tolist(), (p + stream.normal(0, 12, 2)).tolist()]} for p in starts * side_cm]
        (folder / f"walls{count}.toml").write_text(
            tomli_w.dumps({"width_cm": side_cm, "height_cm": side_cm, "walls": walls})
        )
    for columns, rows in ((5, 6), (60, 66)):
        (images := folder / f"images{columns * rows}").mkdir()
        for x, y in np.ndindex(columns, rows):
            frame = paint(stream.integers(60, 250, (2, 16, 3), np.uint8), Mirror())
            Image.fromarray(frame).save(images / f"{x * 85 / (columns - 1):.3f}_{y * 114 / (rows - 1):.3f}.jpg")
    for take in range(1000):
        soundfile.write(folder / f"{take}.wav", synthesised(list(WORDS)[take % 2], stream), 8000)
    (folder / "study.toml").write_text(
        'settings = { task = "avoid", generations = 2, controller = "mlp" }\n'
        'condition = [{ name = "a" }, { name = "b" }]'
    )
    for name, *words in [
        ("chip", "avoid"),
        ("dense", "avoid", "--search", "paper"),
        ("voice", "voice"),
        ("plastic", "light-switch", "--controller", "plastic"),
        ("seer", "homing"),
    ]:
        command("evolve", *words, "--seed", 7001, "--generations", 20, "--out", name, cwd=folder)
    for seconds in (60, 600):
        command("adapt", "plastic", "--fast", "--seconds", seconds, "--record", f"{seconds}.mcap", cwd=folder)
    command("survey", "images3960", "--out", "world", cwd=folder)
    timed(
        [
            sys.executable,
            "-c",
            "import evotick as e; e.calibrate('drive.mcap', out='c.toml', drive=True, clock=e.VirtualClock())",
        ],
        folder,
    )


def with_settings(words, call, settings):
    return [
        *words,
        *(f"--set={key}={value}" for key, value in settings.items()),
    ], f"{call}, settings={settings!r})"


def evolve(task, settings):
    return with_settings(["evolve", task, "--out", "{out}"], f"evolve({task!r}, out={{out}}", NO_END | settings)


def evaluate(champion, trials, wire=None, **settings):
    words = ["evaluate", champion, "--trials", trials, *(["--wire", wire] if wire else [])]
    return with_settings(words, f"evaluate({champion!r}, trials={trials}, wire={wire!r}", settings)


def cases():
    """Each is a name and, for the small and the large input, a command's words and a Python call."""
    for kind in KINDS:
        yield (
            f"evolve avoid {kind}: 12, 120 genomes",
            [evolve("avoid", {"controller": kind, "search.population": n}) for n in (12, 120)],
        )
    for task, usual in (
        ("homing", 30),
        ("maze", 30),
        ("light-switch", 100),
        ("predator-prey", 50),
        ("voice", 12),
    ):
        yield (
            f"evolve {task}: {usual}, {10 * usual} genomes",
            [evolve(task, {"search.population": n}) for n in (usual, 10 * usual)],
        )
    yield "evolve avoid: 6, 60 trials", [evolve("avoid", {"trial.count": n}) for n in (6, 60)]
    yield "evolve avoid: 1,000, 10,000 steps", [evolve("avoid", {"trial.duration_s": n}) for n in (200, 2000)]
    yield (
        "evolve homing: rendered, 3,960 panoramas",
        [evolve("homing", each) for each in ({}, {"camera.survey": "world"})],
    )
    yield "evaluate: 180, 1,800 trials", [evaluate("chip", n) for n in (180, 1800)]
    yield (
        "evaluate: 10, 1,000 walls",
        [evaluate("chip", 180, arena=f"walls{n}.toml", **{"trial.contact_ends": False}) for n in (10, 1000)],
    )
    yield "evaluate --wire, chip: 1, 10 trials", [evaluate("chip", n, "tcp") for n in (1, 10)]
    yield "evaluate --wire, camera: 1, 10 trials", [evaluate("seer", n, "tcp") for n in (1, 10)]
    yield (
        "analyse: sparse, dense",
        [(["analyse", c, "--out", "{out}"], f"analyse({c!r}, out={{out}})") for c in ("chip", "dense")],
    )
    yield (
        "adapt --fast: 600, 6,000 ticks",
        [
            (["adapt", "plastic", "--fast", "--seconds", s], f"adapt('plastic', fast=True, seconds={s})")
            for s in (60, 600)
        ],
    )
    yield (
        "replay: 600, 6,000 ticks",
        [
            (["replay", f"{s}.mcap", "--controller", "plastic"], f"replay('{s}.mcap', controller='plastic')")
            for s in (60, 600)
        ],
    )
    yield (
        "survey: 30, 3,960 images",
        [(["survey", f"images{n}", "--out", "{out}"], f"survey('images{n}', out={{out}})") for n in (30, 3960)],
    )
    yield (
        "listen: 1, 1,000 files",
        [
            (
                ["listen", "voice", *(f"{k}.wav" for k in range(n))],
                f"listen('voice', [f'{{k}}.wav' for k in range({n})])",
            )
            for n in (1, 1000)
        ],
    )
    yield (
        "study: 10, 100 runs",
        [
            (
                ["study", "study.toml", "--seeds", n, "--out", "{out}"],
                f"study('study.toml', seeds={n}, out={{out}})",
            )
            for n in (5, 50)
        ],
    )
    yield "calibrate", [(["calibrate", "drive.mcap", "--out", "{out}"], "calibrate('drive.mcap', out={out})")]
    yield "export", [(["export", "plastic", "{out}.c"], "export('plastic', {out} + '.c')")]
    yield "run, to its first tick", [(["run", "chip", "--seconds", 0.01], "run('chip', seconds=0.01)")]
    yield "check", [(["check"], "check()")]
    yield "demo", [(["demo", "--out", "{out}"], "demo(out={out})")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        make_inputs(folder := Path(name))
        print("| Job | Command, s | Python, s | Peak, MB |\n| --- | --- | --- | --- |")
        for number, (title, sizes) in enumerate(case for case in cases() if case[0].startswith(tuple(only))):
            rows = []
            for size, (words, call) in enumerate(sizes):
                out = f"out-{number}-{size}"
                twin = timed([sys.executable, "-c", TWIN.format(call=call.replace("{out}", f"{out!r} + out"))], folder)
                whole = command(
                    *(str(word).replace("{out}", out).replace("=False", "=false") for word in words),
                    cwd=folder,
                )
                rows.append((f"{whole['seconds']:.1f}", f"{twin['call_s']:.2f}", str(whole["peak_mb"])))
            print(
                f"| {title} | {' | '.join(', '.join(column) for column in zip(*rows, strict=True))} |",
                flush=True,
            )
        print(json.dumps({"help": timed([sys.executable, "-m", "evotick", "--help"])}))


if __name__ == "__main__":
    main()

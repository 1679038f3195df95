"""The figures of recovery and of evolution on a robot that no one study gives.

python benchmarks/recovery.py oracles FOLDER    The mixtures of faults, as shares of networks evolved for each
python benchmarks/recovery.py live              A reversed motor over sockets in real time, and what a tick costs
python benchmarks/recovery.py on-robot          Evolution on an emulated K-Junior, over its socket in lockstep
"""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import evotick

STUDIES = Path(__file__).parents[1] / "examples/adaptation"
AT_60_S = "score_120_to_150_s"


def tests_of(name, folder):
    evotick.study(STUDIES / f"{name}.toml", out=folder / name)
    return list(csv.DictReader((folder / name / "tests.csv").read_text().splitlines()))


def oracles(folder):
    best, scores = defaultdict(float), defaultdict(lambda: defaultdict(list))
    for row in tests_of("oracles", Path(folder)):
        best[row["condition"]] = max(best[row["condition"]], float(row[AT_60_S]))
    for row in tests_of("mixtures", Path(folder)):
        scores[row["condition"]][row["test"]].append(float(row[AT_60_S]))
    return {
        condition: {
            "share of the oracles' mean": sum(np.mean(own[name]) for name in best) / sum(best.values()),
            "mean of the shares": np.mean([np.mean(own[name]) / best[name] for name in best]),
        }
        for condition, own in scores.items()
    }


def live():
    rows = {}
    for model, kind, physics in [("kjunior", "fpta", None), ("khepera", "mlp", None), ("thymio", "mlp", "mujoco")]:
        with tempfile.TemporaryDirectory() as folder:
            run = evotick.evolve(out=folder, seed=301, controller=kind, settings={"robot": model}, progress=False)
            champion = evotick.load_champion(run.champion)
        schedule = [{"at_s": 20, "reversed_motors": ["left"]}, {"at_s": 80, "learning": "on"}]
        with evotick.emulate(model=model, physics=physics) as emulators:
            result = evotick.adapt(champion, robot=emulators.robot, schedule=schedule, seconds=110)
        rows[f"{kind} on {model}" + f" in {physics}" * bool(physics)] = result.to_dict()
    return rows


def on_robot():
    rows = {}
    for seed in range(301, 306):
        emulators = evotick.emulate(settings={"trial.step_s": 0.1}, lockstep=True, seed=seed)
        with tempfile.TemporaryDirectory() as folder, emulators:
            options = {"robot": f"{emulators.robot}?timeout=20", "clock": evotick.VirtualClock(), "progress": False}
            champion = evotick.evolve(out=folder, seed=seed, **options).fitness
            first = next(csv.DictReader(Path(folder, "generations.csv").read_text().splitlines()))
        rows[seed] = {"random mean": float(first["mean"]), "random best": float(first["best"]), "champion": champion}
    return rows


if __name__ == "__main__":
    print(json.dumps({"oracles": oracles, "live": live, "on-robot": on_robot}[sys.argv[1]](*sys.argv[2:]), indent=1))

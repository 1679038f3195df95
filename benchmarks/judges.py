"""What share of their score default champions keep in ngspice, with a foundry's cards, and in MuJoCo.

python benchmarks/judges.py FOLDER --cards TT.mod FF.mod SS.mod FS.mod SF.mod [--tasks avoid] [--first-seed 201]

The runs are kept in FOLDER, and reused. Each judge's score is set beside our own on the same trials.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import evotick


class Group(NamedTuple):
    task: str
    controller: str
    champions: int
    trials: int
    """For each file of cards, or in MuJoCo."""


IN_NGSPICE = [Group("avoid", "fpta", 10, 3), Group("homing", "fpta", 5, 24)]
IN_MUJOCO = [Group("avoid", "fpta", 5, 60), Group("avoid", "mlp", 5, 60), Group("homing", "fpta", 5, 24)]
LAGS = {"vary.robot.motor_lag_s": [0.03, 0.3]}


def judged(folder, judges, group, seed):
    """Each of `judges` is some options of `evaluate`, and has trials of its own."""
    out = folder / f"{group.task}-{group.controller}-{seed}"
    run = evotick.evolve(group.task, controller=group.controller, seed=seed, out=out, workers=1, progress=False)
    here, there = [], []
    for number, judge in enumerate(judges):
        same = {"trials": group.trials, "seed": number, "settings": judge.get("settings", ()), "workers": 1}
        here.append(evotick.evaluate(run.champion, **same))
        there.append(evotick.evaluate(run.champion, **same | judge))
    row = {"run": out.name, "solved": run.success, "evaluations": run.evaluations}
    for name, results in (("here", here), ("there", there)):
        row[name] = {key: mean(getattr(each, key) for each in results) for key in ("fitness", "crash_rate")}
    row["kept"] = row["there"]["fitness"] / row["here"]["fitness"]
    print(json.dumps(row), file=sys.stderr, flush=True)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cards", nargs="+", default=[])
    parser.add_argument("--tasks", nargs="+", default=["avoid", "homing"])
    parser.add_argument("--first-seed", type=int, default=201)
    arguments, results = parser.parse_args(), {}
    panels = {
        "ngspice": (IN_NGSPICE, [{"cards": file} for file in arguments.cards]),
        "mujoco": (IN_MUJOCO, [{"physics": "mujoco", "settings": LAGS}]),
    }
    with ProcessPoolExecutor() as pool:
        for name, (groups, judges) in panels.items():
            for group in (each for each in groups if judges and each.task in arguments.tasks):
                seeds = range(arguments.first_seed, arguments.first_seed + group.champions)
                results.setdefault(name, []).extend(pool.map(partial(judged, arguments.folder, judges, group), seeds))
    print(json.dumps(results))


if __name__ == "__main__":
    main()

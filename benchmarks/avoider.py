"""Whole `evolve avoid` commands over many seeds: evaluations, seconds, and how good the champions are.

python benchmarks/avoider.py --seeds 1 10 --arms default no-warm-up paper
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from commands import command

ARMS = {
    "default": [],
    "no-warm-up": ["--set", "search.warm_up_generations=0"],
    "no-task-knowledge": ["--set", "search.warm_up_generations=0", "--set", "search.shaped=false"],
    "paper": ["--search", "paper"],
    "mlp": ["--controller", "mlp"],
    "ctrnn": ["--controller", "ctrnn"],
}


def run_arm(arm, seeds, folder):
    """A failed run counts as endless in the medians. `retest` is 180 more trials that decide nothing."""
    runs = []
    for seed in seeds:
        run = command("evolve", "avoid", "--seed", seed, "--out", Path(folder, f"{arm}-{seed}"), *ARMS[arm])
        runs.append(run | {"seed": seed, "retest": command("evaluate", run["champion"], "--seed", 99)})
        print(arm, json.dumps(runs[-1]), file=sys.stderr, flush=True)
    solved = [run for run in runs if run["success"]]

    def median(key):
        value = statistics.median(run[key] if run["success"] else math.inf for run in runs)
        return value if math.isfinite(value) else None

    return {
        "solved": len(solved),
        "seeds": len(runs),
        "median_evaluations": median("evaluations"),
        "median_seconds": median("seconds"),
        "peak_mb": max(run["peak_mb"] for run in runs),
        "evaluations": sorted(run["evaluations"] for run in solved),
        "retest_fitness": sorted(round(run["retest"]["fitness"]) for run in solved),
        "retest_crashes": sorted(round(run["retest"]["crash_rate"] * run["retest"]["trials"]) for run in solved),
    }


def two_cores_vs_one(folder):
    """The paper's GA for 40 generations, as whole commands."""
    line = ["evolve", "avoid", "--search", "paper", "--generations", 40, "--set", "success.stop=false"]
    one, two = (command(*line, "--workers", n, "--out", Path(folder, f"cores-{n}"))["seconds"] for n in (1, 2))
    return one / two


def measure():
    with tempfile.TemporaryDirectory() as folder:
        arms = {arm: run_arm(arm, range(1, 11), folder) for arm in ("default", "paper")}
        ratio = arms["default"]["median_evaluations"] / arms["paper"]["median_evaluations"]
        return {
            "evaluations_vs_paper": ratio,
            "two_cores_vs_one": two_cores_vs_one(folder),
            "evolution": arms,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[1, 10], metavar=("FIRST", "LAST"))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=["default", "paper"])
    arguments = parser.parse_args()
    seeds = range(arguments.seeds[0], arguments.seeds[1] + 1)
    with tempfile.TemporaryDirectory() as folder:
        command("evolve", "avoid", "--seed", 0, "--generations", 1, "--out", Path(folder, "compile"))
        results = {arm: run_arm(arm, seeds, folder) for arm in arguments.arms}
    medians = [results.get(arm, {}).get("median_evaluations") for arm in ("default", "paper")]
    print(json.dumps(results | {"evaluations_vs_paper": medians[0] / medians[1] if all(medians) else None}))


if __name__ == "__main__":
    main()

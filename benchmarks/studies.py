"""What a second worker gives a study, and what scheduling many short runs costs.

python benchmarks/studies.py [RUNS]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from commands import command
from evotick_evolution.studies.jobs import Job, work_on
from evotick_evolution.studies.plan import read_plan, seeded
from evotick_evolution.tasks.avoid import AVOID

STUDY = """
settings = { task = "avoid", controller = "mlp", generations = 12, success = { fitness = 1e9, sets = 4 } }
condition = [{ name = "short" }]
"""
RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000


def main():
    with tempfile.TemporaryDirectory() as name:
        (file := Path(name, "study.toml")).write_text(STUDY)
        (experiment,) = read_plan(file).conditions[0].stages
        work_on(Job(experiment, AVOID, None, None, [], None, {}))
        start_s = time.perf_counter()
        for seed in range(1, RUNS + 1):
            work_on(Job(seeded(experiment, seed), AVOID, None, None, [], None, {}))
        bare_s = time.perf_counter() - start_s
        seconds = {
            (runs, workers): command(
                "study", file, "--seeds", runs, "--workers", workers, "--out", Path(name, f"{runs}-{workers}")
            )["seconds"]
            for runs, workers in ((1, 1), (RUNS, 1), (RUNS, 2))
        }
    overhead_s = seconds[RUNS, 1] - bare_s
    figures = {
        "bare_s": bare_s,
        "one_worker_s": seconds[RUNS, 1],
        "two_workers_s": seconds[RUNS, 2],
        "one_run_s": seconds[1, 1],
    }
    print(
        json.dumps(figures | {"overhead_share": overhead_s / bare_s, "two_vs_one": seconds[RUNS, 1] / seconds[RUNS, 2]})
    )


if __name__ == "__main__":
    main()

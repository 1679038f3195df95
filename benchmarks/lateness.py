"""How late ticks start with the robot and the chip on sockets, beside the best rate limiters.

python benchmarks/lateness.py [--seconds 20] [--rounds 3]
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext

import numpy as np
from loop_rate_limiters import AsyncRateLimiter, RateLimiter

import evotick
from evotick_evolution.runs.loading import load_experiment

RATE_HZ = 10


class Stopwatch:
    """Notes when each tick really began, and the processor time from the first to the last."""

    async def start(self, info, request_stop):
        self.lateness_s, self.began_s, self.cpu_s = [], [], []

    def observe(self, tick):
        self.lateness_s.append(tick.lateness_s)
        self.began_s.append(time.monotonic() - tick.latency_s)
        self.cpu_s.append(time.process_time())

    async def close(self, ending):
        pass


def figures(lateness_s, began_s, cpu_s, rate_hz=RATE_HZ):
    tenth = max(len(began_s) // 10, 1)
    behind_s = np.array(began_s) - np.arange(len(began_s)) / rate_hz
    return {
        "p99_ms": 1e3 * float(np.percentile(np.abs(lateness_s), 99)),
        "drift_ms": 1e3 * float(np.median(behind_s[-tenth:]) - np.median(behind_s[:tenth])),
        "cpu_percent": 100 * (cpu_s[-1] - cpu_s[0]) / (began_s[-1] - began_s[0]),
    }


def ours(devices, seconds, rate_hz=RATE_HZ, realtime=False):
    experiment, watch = load_experiment("avoid"), Stopwatch()
    champion = evotick.Champion(experiment, experiment.kind.initial(np.random.default_rng(0)))
    options = {"rate_hz": rate_hz, "seconds": seconds, "observers": [watch], "realtime": realtime}
    summary = evotick.run(champion, robot=devices.robot, chip=devices.chip, **options)
    return figures(watch.lateness_s, watch.began_s, watch.cpu_s, rate_hz) | {"skipped": summary.skipped}


async def limited(kind, seconds):
    """Empty ticks, each measured against the limiter's own deadline, so its drift is not held against it."""
    limiter, rows = kind(RATE_HZ, warn=False), []
    now = time.perf_counter if kind is RateLimiter else asyncio.get_running_loop().time
    for _ in range(round(seconds * RATE_HZ)):
        deadline_s = limiter.next_tick
        limiter.sleep() if kind is RateLimiter else await limiter.sleep()
        rows.append((now() - deadline_s, time.monotonic(), time.process_time()))
    return figures(*zip(*rows, strict=True))


@contextmanager
def busy_cores():
    burners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()


def highest_rate_hz(devices):
    """The fastest of these at which under 1% of three seconds' ticks are skipped."""
    return next(
        rate
        for rate in (4000, 3000, 2000, 1500, 1000, 500, 200, 100, 10)
        if ours(devices, 3, rate)["skipped"] < 0.03 * rate
    )


def measure(seconds=20, rounds=3):
    results = {}
    with evotick.emulate() as devices:
        methods = {"evotick": lambda: ours(devices, seconds)}
        methods |= {
            kind.__name__: lambda kind=kind: asyncio.run(limited(kind, seconds))
            for kind in (RateLimiter, AsyncRateLimiter)
        }
        for load in ("idle", "busy"):
            with busy_cores() if load == "busy" else nullcontext():
                runs = [{name: method() for name, method in methods.items()} for _ in range(rounds)]
            results[load] = {
                name: {
                    key: (sum if key == "skipped" else statistics.median)(run[name][key] for run in runs)
                    for key in runs[0][name]
                }
                for name in methods
            }
        results["highest_rate_hz"] = highest_rate_hz(devices)
    best_ms = min(each["p99_ms"] for name, each in results["idle"].items() if name != "evotick")
    return {"lateness_vs_peer": results["idle"]["evotick"]["p99_ms"] / best_ms, "lateness": results}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    print(json.dumps(measure(**vars(parser.parse_args()))))

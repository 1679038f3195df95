"""evotick beside its peers, in one run. Needs g++, Enki, ngspice and ir-sim.

python benchmarks/peers.py [--json] [--all] [--avx2] [--only PART...]

Speeds are ours over the peer's, so more is better. Lateness is too, so less is better.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from commands import command, timed

AVX2 = "+sse2,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt"


def simulator_figures():
    import simulator

    return simulator.measure()


def chip_figures():
    import chip
    import evotick

    with tempfile.TemporaryDirectory() as folder:
        runs = [evotick.evolve(out=Path(folder, str(seed)), seed=seed, progress=False) for seed in range(1, 21)]
        return chip.measure([evotick.load_champion(run.champion).genome for run in runs])


def lidar_figures():
    figures = timed([sys.executable, Path(__file__).with_name("lidar.py")])
    return {"lidar_vs_ir_sim": figures["lidar_vs_ir_sim"], "lidar": figures}


def lateness_figures():
    import lateness

    return lateness.measure(seconds=10)


def evolution_figures():
    import avoider

    return avoider.measure()


def startup_figures():
    """Whole commands, the median of five. `run` includes its one tick and its exit."""
    with tempfile.TemporaryDirectory() as folder:
        command("evolve", "avoid", "--generations", 1, "--out", folder)
        run_s = statistics.median(command("run", folder, "--seconds", 0.01)["seconds"] for _ in range(5))
    help_s = statistics.median(timed([sys.executable, "-m", "evotick", "--help"])["seconds"] for _ in range(5))
    return {"first_tick_s": run_s, "help_s": help_s}


def watching_figures():
    return {"watching": timed([sys.executable, Path(__file__).with_name("watching.py")])}


PARTS = {
    "simulator": simulator_figures,
    "chip": chip_figures,
    "lateness": lateness_figures,
    "lidar": lidar_figures,
    "startup": startup_figures,
    "watching": watching_figures,
    "evolution": evolution_figures,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one line")
    parser.add_argument("--all", action="store_true", help="also the parts with no peer program, which are slow")
    parser.add_argument("--avx2", action="store_true", help="compile our kernels as for a processor without AVX-512")
    parser.add_argument("--only", nargs="+", choices=PARTS)
    arguments, results = parser.parse_args(), {}
    if arguments.avx2:
        os.environ |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": AVX2}
    for part in arguments.only or list(PARTS)[: None if arguments.all else 3]:
        results |= PARTS[part]()
    print(json.dumps(results, indent=None if arguments.json else 2))


if __name__ == "__main__":
    main()

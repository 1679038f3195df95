"""Chip steps a second, beside ngspice on the same circuits and inputs. The tests use this oracle too."""

import re
import subprocess
import time

import numpy as np
from msgspec import structs

from evotick_evolution.kinds.fpta import Fpta
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.genome import decode
from evotick_sims.chip.pruning import live_part
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.spice import netlist, rows_of_steps

INPUTS, OUTPUTS = Fpta().wiring().input_pins, Fpta().wiring().output_pins
TRIALS = 6


def passing_obstacles(stream, steps, trials):
    """Volts of shape (steps, inputs, trials): noisy sensors that rise to full and fall away again."""
    shape = (len(INPUTS), trials)
    waves = np.sin(np.arange(steps)[:, None, None] * stream.uniform(0.02, 0.1, shape) + stream.uniform(0, 7, shape))
    return 5 * np.clip(np.clip(1.8 * waves - 0.7, 0, 1) + stream.normal(0, 0.01, waves.shape), 0, 1)


def run_ngspice(text, steps, step_s=ChipSettings().step_s):  # noqa: B008
    """Return the voltages at the model's times, shape (steps, pins), and ngspice's own time for the transient alone."""
    with_times = text.replace(".options ", ".options acct ")
    done = subprocess.run(["ngspice", "-b"], input=with_times, capture_output=True, text=True, check=True)
    rows = np.array([line.split() for line in done.stdout.splitlines() if re.match(r"\d+\t", line)], float)
    return rows[rows_of_steps(rows[:, 1], steps, step_s), 2:], float(
        re.search(r"Transient (?:analysis )?time\s*=\s*(\S+)", done.stdout)[1]
    )


def run_model(circuit, input_v, settings, die=0):
    """Return the output voltages, shape (steps, pins, trials), and the bank."""
    bank = ChipBank([circuit], [die] * input_v.shape[2], INPUTS, OUTPUTS, settings)
    active = np.ones(input_v.shape[2], bool)
    return np.array([bank.step(volts, active).copy() for volts in input_v]), bank


def has_latch(circuit, input_v, settings):
    """Whether, given all the time that it needs, it answers the same inputs differently after another history."""
    slow = structs.replace(settings, step_s=1.0)
    forwards, backwards = (run_model(circuit, each.copy(), slow, slow.dies[0])[0] for each in (input_v, input_v[::-1]))
    return np.abs(forwards - backwards[::-1]).max() > 0.01


def compare(genomes, process, steps=1000):
    """ngspice gets only the live circuit, and one trial. We step five circuits at once, as evolution does.

    Our time includes decoding and planning. Each trial is on a die of its own, unless the process is level 1.
    """
    stream, settings = (
        np.random.default_rng(7),
        ChipSettings(process, dies=(0,) if process == "level-1" else tuple(range(1, 1 + TRIALS))),
    )
    own_s = peer_s = unsettled = 0
    errors_v, latches = [], []
    run_model(decode(genomes[0]), passing_obstacles(stream, 1, TRIALS), settings)
    for group in np.reshape(genomes, (-1, 5, len(genomes[0]))):
        input_v, active = passing_obstacles(stream, steps, 5 * TRIALS), np.ones(5 * TRIALS, bool)
        start_s = time.process_time()
        bank = ChipBank(
            [decode(genome) for genome in group], (settings.dies * TRIALS)[:TRIALS], INPUTS, OUTPUTS, settings
        )
        output_v = np.array([bank.step(volts, active).copy() for volts in input_v])
        own_s, unsettled = (
            own_s + (time.process_time() - start_s) / TRIALS,
            unsettled + int(bank.unsettled_steps().sum()),
        )
        for lane, genome in zip(range(0, 5 * TRIALS, TRIALS), group, strict=True):
            live = live_part(decode(genome), OUTPUTS)[0]
            text = netlist(live, INPUTS, input_v[..., lane], OUTPUTS, settings)
            expected_v, seconds = run_ngspice(text, steps)
            peer_s += seconds
            errors_v.append(np.abs(output_v[..., lane] - expected_v).max())
            latches.append(has_latch(live, input_v[..., lane : lane + TRIALS], settings))
    return {
        "ratio": peer_s / own_s,
        "step_us": 1e6 * own_s / steps / len(genomes),
        "ngspice_step_us": 1e6 * peer_s / steps / len(genomes),
        "genomes": len(genomes),
        "without_a_latch": len(genomes) - int(sum(latches)),
        "of_those_within_1_mv": int(np.sum((np.array(errors_v) < 1e-3) & ~np.array(latches))),
        "median_error_v": float(np.median(errors_v)),
        "unsettled_steps": unsettled,
    }


def measure(evolved_genomes):
    stream = np.random.default_rng(2027)
    genomes = {"random": [Fpta().paper_initial(stream) for _ in range(60)], "evolved": evolved_genomes}
    results = {
        process: {name: compare(group, process, steps) for name, group in genomes.items()}
        for process, steps in (("level-1", 1000), ("c5", 100))  # ngspice takes a hundred times as long over ours.
    }
    return {"chip_vs_ngspice": min(group["ratio"] for group in results["level-1"].values()), "chip": results}

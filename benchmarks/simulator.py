"""Robot-steps a second on one core, beside Enki. Needs g++ and Enki (Debian: libenki-dev)."""

import json
import math
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import job
import numpy as np

from evotick_runtime.controllers.mlp import Mlps
from evotick_sims import motion
from evotick_sims.arena import Arena, Cylinder, Wall
from evotick_sims.fleet import Fleet
from evotick_sims.robot import Robot
from evotick_sims.trials import Trial

JOB = job.JOB
ROBOT = Robot(
    radius_cm=job.RADIUS,
    wheel_base_cm=JOB["robot"]["wheel_base"],
    top_speed_cm_s=JOB["robot"]["max_speed"],
    drive_steps=0,
    motor_noise=0,
    ir_angles_deg=tuple(map(math.degrees, job.IR["angles"])),
    ir_full_cm=0,
    ir_range_cm=job.IR["range"],
    ir_noise=0,
    ir_steps=0,
)
ARENA = Arena(
    JOB["arena"], JOB["arena"], walls=tuple(Wall((tuple(w[:2]), tuple(w[2:]))) for w in JOB["walls"][4:])
)


def run_once(arena, poses=None):
    """Return the CPU time, the states and the senses. Like evolution, it records every step."""
    trials = job.trials()
    genomes = np.array(
        [[weight for row in hidden + output for weight in row] for _, hidden, output in trials]
    )
    fleet = Fleet(arena, ROBOT, [Trial((1, index)) for index in range(len(trials))], 1, JOB["dt"], False)
    if poses is not None:
        fleet.place(np.transpose(poses))
    nets = Mlps(JOB["net"]["shape"], genomes, 1)
    states = np.zeros((JOB["steps"], *fleet.state.shape))
    senses = np.zeros((JOB["steps"], *fleet.sense().shape))
    start_s = time.process_time()
    for step in range(JOB["steps"]):
        fleet.move(nets.act(fleet.sense(), JOB["dt"], fleet.active))
        states[step], senses[step] = fleet.state, fleet.sense()
    return time.process_time() - start_s, states, senses


def ours():
    runs = [run_once(ARENA, [pose for pose, _, _ in job.trials()]) for _ in range(job.REPEATS + 1)][1:]
    _, states, senses = runs[-1]
    paths = np.hypot(*np.diff(states[:, [motion.X_CM, motion.Y_CM]], axis=0).transpose(1, 0, 2)).sum(axis=0)
    lit = (senses.max(axis=1) > 1e-6).sum(axis=0)
    rows = [
        {"pose": states[-1, :3, index], "ir": senses[-1, :, index], "path": paths[index], "lit": lit[index]}
        for index in range(JOB["trials"])
    ]
    return job.steps_per_second({"seconds": [run[0] for run in runs], "trials": rows})


def crowded(count):
    """Robot-steps a second among this many cylinders, in an arena that grows to keep their density."""
    side_cm = 50 * math.sqrt(count)
    centres = np.random.default_rng(count).uniform(0, side_cm, (count, 2)).tolist()
    arena = Arena(side_cm, side_cm, cylinders=tuple(Cylinder(tuple(centre), 4) for centre in centres))
    return JOB["trials"] * JOB["steps"] / statistics.median(run_once(arena)[0] for _ in range(job.REPEATS))


def measure(rounds=3):
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "enki"), Path(__file__).with_name("enki.cpp")
        subprocess.run(
            ["g++", "-std=c++17", "-O3", "-march=native", source, "-lenki", "-o", program], check=True
        )

        def enki():
            done = subprocess.run(
                [program], input=job.flat_text(), capture_output=True, text=True, check=True
            )
            return job.steps_per_second(json.loads(done.stdout))

        pairs = [(ours(), enki()) for _ in range(rounds)]
    return {
        "sim_vs_enki": statistics.median(own / peer for own, peer in pairs),
        "sim_steps_s": statistics.median(own for own, _ in pairs),
        "enki_steps_s": statistics.median(peer for _, peer in pairs),
        "sim_steps_s_by_cylinders": {count: crowded(count) for count in (10, 1000)},
    }

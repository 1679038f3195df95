"""Robot-steps a second on one core, beside Enki. Needs g++ and Enki (Debian: libenki-dev)."""

import json
import math
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import job
from evotick_runtime.controllers.mlp import Mlps
from evotick_runtime.perception.filters import FILTER_BITS
from evotick_sims.arena import Arena, Cylinder, Wall
from evotick_sims.robot import Robot
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.sensors.panorama.sensor import Panoramas, VisualFilters
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial

JOB, SENSORS = job.JOB, len(job.IR["angles"])
ROBOT = Robot(
    radius_cm=job.RADIUS,
    wheel_base_cm=JOB["robot"]["wheel_base"],
    top_speed_cm_s=JOB["robot"]["max_speed"],
    drive_steps=0,
    motor_noise=0,
    ir_angles_deg=tuple(map(math.degrees, job.IR["angles"])),
    ir_curve=((0, 1), (job.IR["range"], 0)),
    ir_noise=0,
    ir_steps=0,
)
JOB_ORDER = [
    4,
    3,
    2,
    1,
    0,
    5,
]  # The job lists its sensors from the right, and our channels are from the left.
BLUE = (0, 0, 255)
WALLS = tuple(Wall((tuple(ends[:2]), tuple(ends[2:])), colour=BLUE) for ends in JOB["walls"][4:])
ARENA = Arena(JOB["arena"], JOB["arena"], walls=WALLS)


def build(source, folder):
    program = Path(folder, Path(source).stem)
    flags = ["-std=c++17", "-O3", "-march=native"]
    subprocess.run(["g++", *flags, Path(__file__).with_name(source), "-lenki", "-o", program], check=True)
    return program


def run_once(arena, camera=None):
    """Return the CPU time and the job's rows. Like evolution, it records every step.

    With the camera, each step also renders 64 x 8 pixels in colour and runs five filters on them.
    """
    trials = job.trials()
    genomes = [[[*np.take(row, JOB_ORDER), row[-1]] for row in hidden] + output for _, hidden, output in trials]
    nets = Mlps(JOB["net"]["shape"], np.array([np.concatenate(rows) for rows in genomes]), 1)
    filter_genes = np.random.default_rng(1).integers(0, 2, (1, FILTER_BITS))
    lives = [Trial((1, index)) for index in range(len(trials))]
    filters = [VisualFilters(camera, filter_genes, delay_s=camera.delay_s)] if camera else []
    simulation = Simulation(WorldSettings(arena, ROBOT, JOB["dt"], evolved_sensors=filters), lives)
    if arena is ARENA:
        simulation.set_down(np.transpose([pose for pose, _, _ in trials]))
    state, ir = simulation.inspect(), simulation.sense()[:SENSORS]
    states, senses = np.ones((JOB["steps"], *state.shape)), np.ones((JOB["steps"], *ir.shape))
    start_s = time.process_time()
    for step in range(JOB["steps"]):
        simulation.drive(nets.act(ir, JOB["dt"], simulation.active))
        states[step], senses[step] = state, ir
    seconds = time.process_time() - start_s
    paths = np.hypot(*np.diff(states[:, :2], axis=0).swapaxes(0, 1)).sum(axis=0)
    lit = (senses.max(axis=1) > 1e-6).sum(axis=0)
    rows = [
        {"pose": state[:3, index], "ir": ir[JOB_ORDER, index], "path": paths[index], "lit": lit[index]}
        for index in range(len(trials))
    ]
    if camera:
        views = Panoramas(simulation, camera)
        for index, row in enumerate(rows):
            row["obstacle_pixels"] = (views.picture(index)[3, :, 0] < 30).sum()
    return seconds, rows


def ours(camera):
    runs = [run_once(ARENA, camera) for _ in range(job.REPEATS + 1)][1:]
    return job.steps_per_second({"seconds": [seconds for seconds, _ in runs], "trials": runs[-1][1]})


def crowded(count, camera=None):
    """Robot-steps a second among this many cylinders, in an arena that grows to keep their density."""
    side_cm = 50 * math.sqrt(count)
    centres = np.random.default_rng(count).uniform(0, side_cm, (count, 2)).tolist()
    arena = Arena(side_cm, side_cm, cylinders=tuple(Cylinder(tuple(centre), 4) for centre in centres))
    return JOB["trials"] * JOB["steps"] / min(run_once(arena, camera)[0] for _ in range(2))


def measure(rounds=3):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        program = build("enki.cpp", folder)

        def enki(*flags):
            done = subprocess.run([program, *flags], input=job.flat_text(), capture_output=True, text=True, check=True)
            return job.steps_per_second(json.loads(done.stdout))

        for name, camera, flags in (("sim", None, []), ("camera", Camera(), ["--camera"])):
            pairs = [(ours(camera), enki(*flags)) for _ in range(rounds)]
            results[f"{name}_vs_enki"] = statistics.median(own / peer for own, peer in pairs)
            results[name] = {
                "steps_s": statistics.median(own for own, _ in pairs),
                "enki_steps_s": statistics.median(peer for _, peer in pairs),
                "steps_s_by_cylinders": {count: crowded(count, camera) for count in (10, 1000)},
            }
    return results

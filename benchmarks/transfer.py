"""Drive Enki's e-puck, through our e-puck driver, with avoiders that were evolved here.

python benchmarks/transfer.py [--seeds 201 202 203] [--controller mlp]

Enki has its own sensors, noise and physics. Eq. 3 takes its true wheel speeds, and a touch ends a trial.
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import evotick
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.driver import Needs
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import serve_tcp
from evotick_evolution.evaluation.scores import mean_over_sets
from evotick_evolution.tasks.avoid import fitness
from evotick_runtime.wheeled import IR_NAMES
from evotick_sims.arena import BOUNDS
from evotick_sims.trials import Trial
from evotick_sims.world import clearance_cm, world_for
from simulator import build

TRIALS = 24
ENKI_RADIUS_CM = 3.7
SETTINGS = {"robot": "epuck", "robot.radius_cm": ENKI_RADIUS_CM}


class Scorer:
    def __init__(self, arena, ask):
        world = world_for([arena], 20, [Trial((0,))], 1, 0)
        self.world, self.ask, self.rows = world._replace(obstacles=world.obstacles[0]), ask, []

    async def start(self, info, request_stop):
        self.request_stop = request_stop

    def observe(self, tick):
        x_cm, y_cm, *wheels_cm_s = map(float, self.ask(b"Z").split())
        self.rows.append([*wheels_cm_s, *(tick.observation[name] for name in IR_NAMES)])
        if clearance_cm(self.world, x_cm, y_cm) < ENKI_RADIUS_CM + 0.01:
            self.request_stop()

    async def close(self, ending):
        pass


async def score_in_enki(program, champion, heading_rad):
    arena, settings = champion.experiment.arena, champion.experiment.trial
    walls = [number for wall in arena.drawing()["walls"][BOUNDS:] for number in wall]
    words = [settings.step_s, arena.width_cm, arena.height_cm, *arena.start_cm, heading_rad, *walls]
    with subprocess.Popen([program, *map(str, words)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as enki:

        def ask(line):
            enki.stdin.write(line + b"\n")
            enki.stdin.flush()
            return enki.stdout.readline()

        def new_session():
            splitter = LineSplitter(100)

            async def respond(chunk):
                return [ask(line) for line in splitter.feed(chunk) if line]

            return respond

        async with serve_tcp(new_session) as url:
            robot, scorer = Robot(f"{url}?model=epuck", Needs(in_lockstep=True)), Scorer(arena, ask)
            timing = {
                "rate_hz": 1 / settings.step_s,
                "seconds": settings.duration_s,
                "clock": evotick.VirtualClock(),
            }
            await evotick.run_async(champion.controller(), robot=robot, observers=[scorer], **timing)
    rows = np.array(scorer.rows)[..., None]
    wheels = rows[:, :2] / champion.experiment.robot.top_speed_cm_s
    return fitness(SimpleNamespace(wheels=wheels, proximity=rows[:, 2:].max(axis=1), step_s=settings.step_s))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202, 203, 204, 205])
    parser.add_argument("--controller", default="mlp")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        program = build("enki_epuck.cpp", folder)
        for seed in arguments.seeds:
            run = evotick.evolve(
                out=Path(folder, str(seed)),
                seed=seed,
                settings=SETTINGS,
                controller=arguments.controller,
                progress=False,
            )
            champion, headings = (
                evotick.load_champion(run.champion),
                np.linspace(0, 2 * np.pi, TRIALS, endpoint=False),
            )
            scores = [asyncio.run(score_in_enki(program, champion, heading)) for heading in headings]
            there = mean_over_sets(np.array(scores).reshape(6, -1).T.ravel(), 6, "worst-first")
            here = evotick.evaluate(champion).fitness
            rows.append({"seed": seed, "solved": run.success, "here": here, "enki": there, "kept": there / here})
    print(json.dumps({"kept": float(np.mean([row["kept"] for row in rows])), "runs": rows}))


if __name__ == "__main__":
    main()

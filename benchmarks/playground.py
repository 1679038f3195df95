"""Drive the Thymio of the Aseba playground with avoiders that were evolved here. The tests use its parts too.

unshare -n sh -c "ip link set lo up && python benchmarks/playground.py [--seeds 201 202 203]"

The playground listens on every interface, so give it a network of its own, as above. It runs only in real time.
Eq. 3 takes the wheels' speeds from its pose and proximity from its sensors, and a touch ends a trial.
"""

import argparse
import asyncio
import json
import math
import os
import re
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import evotick
from evotick_evolution.tasks.avoid import fitness
from evotick_sims.arena import BOUNDS

TRIALS, SECONDS, TOUCH_CM = 3, 60, 0.05
_BUS, _OBJECT = "ch.epfl.mobots.AsebaPlayground", "ch.epfl.mobots.EnkiPhysicalObject"
_WORLD = "ch.epfl.mobots.EnkiWorld"
_PORTS = count(33340)


def scene_of(arena, port, heading_rad):
    parts = [
        '<color name="white" r="1" g="1" b="1"/>',
        f'<world w="{arena.width_cm}" h="{arena.height_cm}" color="white"/>',
    ]
    x_cm, y_cm = arena.start_cm
    parts.append(f'<robot type="thymio2" x="{x_cm}" y="{y_cm}" angle="{heading_rad}" port="{port}"/>')
    for bar in arena.capsules()[BOUNDS:]:
        ends = complex(*bar[:2]), complex(*bar[2:4])
        middle, along = sum(ends) / 2, ends[1] - ends[0]
        size = f'l1="{abs(along)}" l2="{2 * bar.radius_cm}" h="10" angle="{np.angle(along)}"'
        parts += [f'<wall x="{middle.real}" y="{middle.imag}" {size} color="white"/>'] * bool(along)
        parts += [
            f'<cylinder x="{end.real}" y="{end.imag}" r="{bar.radius_cm}" h="10" color="white"/>' for end in {*ends}
        ]
    return f"<!DOCTYPE aseba-playground><aseba-playground>{''.join(parts)}</aseba-playground>"


class Playground:
    def __init__(self, port, environment):
        self.port, self.url, self._environment = port, f"tcp://127.0.0.1:{port}?model=thymio", environment

    async def call(self, path, method, *arguments):
        line = ["dbus-send", "--print-reply", f"--dest={_BUS}", path, method, *arguments]
        process = await asyncio.create_subprocess_exec(
            *line, env=self._environment, stdout=-1, stderr=subprocess.DEVNULL
        )
        return (await process.communicate())[0].decode()

    async def find_robot(self, start_cm):
        """Objects have no names, so it is the one that is where the robot starts."""
        while True:
            for number in re.findall(r'string "(\w+)"', await self.call("/world", f"{_WORLD}.AllPhysicalObjects")):
                self._path = re.search(
                    '"(/.*)"', await self.call("/world", f"{_WORLD}.PhysicalObject", f"string:{number}")
                )[1]
                if (await self.pose())[1] == complex(*start_cm):
                    return
            await asyncio.sleep(0.1)

    async def pose(self):
        """The time, the place as a complex number, and the heading."""
        began_s, reply = (
            time.monotonic(),
            await self.call(self._path, "org.freedesktop.DBus.Properties.GetAll", f"string:{_OBJECT}"),
        )
        values = {name: float(text) for name, text in re.findall(r'string "(\w+)"\s+variant\s+double (\S+)', reply)}
        return (began_s + time.monotonic()) / 2, complex(values["x"], values["y"]), values["angle"]

    async def place(self, **values):
        for name, value in values.items():
            words = f"string:{_OBJECT}", f"string:{name}", f"variant:double:{value}"
            await self.call(self._path, "org.freedesktop.DBus.Properties.Set", *words)


@asynccontextmanager
async def playground(arena, heading_rad=0.0):
    with tempfile.TemporaryDirectory() as home:
        (scene := Path(home, "room.playground")).write_text(scene_of(arena, port := next(_PORTS), heading_rad))
        environment = os.environ | {
            "HOME": home,
            "QT_QPA_PLATFORM": "offscreen",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/bus",
        }
        bus = ["dbus-daemon", "--session", "--print-address", f"--address={environment['DBUS_SESSION_BUS_ADDRESS']}"]
        with subprocess.Popen(bus, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
            daemon.stdout.readline()
            with subprocess.Popen(
                ["asebaplayground", scene], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as program:
                try:
                    await asyncio.wait_for((served := Playground(port, environment)).find_robot(arena.start_cm), 30)
                    yield served
                finally:
                    program.kill()
                    daemon.kill()


class Latest:
    """An observer that keeps the newest proximity."""

    ir = None

    async def start(self, info, request_stop):
        self.request_stop = request_stop

    def observe(self, tick):
        if not tick.fault:
            self.ir = [tick.observation[name] for name in evotick.IR_NAMES]

    async def close(self, ending):
        pass


async def trial(champion, heading_rad, seconds=SECONDS):
    """Return its fitness, whether it touched something, and the run's summary."""
    experiment, latest, samples, touched = champion.experiment, Latest(), [], False
    robot, step_s = experiment.robot, experiment.trial.step_s
    corners = np.array(robot.outline_cm) @ [1, 1j]
    rim = np.linspace(corners, np.roll(corners, -1), 20).ravel()
    async with playground(experiment.arena, heading_rad) as world:
        running = asyncio.create_task(evotick.run_async(champion, robot=world.url, observers=[latest]))
        while latest.ir is None and not running.done():
            await asyncio.sleep(0.005)
        began_s = time.monotonic()
        while len(samples) <= seconds / step_s and not (touched or running.done()):
            await asyncio.sleep(began_s + len(samples) * step_s - time.monotonic())
            samples.append((*(pose := await world.pose()), latest.ir))
            touched = experiment.arena.gaps_cm(pose[1] + rim * np.exp(1j * pose[2])).min() < TOUCH_CM
        latest.request_stop()
        summary = await running
    _, places_cm, headings_rad, ir = map(np.array, zip(*samples, strict=True))
    turns_rad = np.diff(np.unwrap(headings_rad))
    ahead_cm = (np.diff(places_cm) / np.exp(1j * (headings_rad[:-1] + turns_rad / 2))).real
    wheels_cm = ahead_cm[:, None] + turns_rad[:, None] * [-robot.wheel_base_cm / 2, robot.wheel_base_cm / 2]
    wheels = wheels_cm / robot.top_speed_cm_s / step_s
    score = fitness(
        SimpleNamespace(wheels=wheels[..., None], proximity=ir[:-1].max(axis=1, keepdims=True), step_s=step_s)
    )[0]
    return float(score), bool(touched), summary


def simulated(champion, heading_rad, seconds=SECONDS):
    settings = {
        "trial.duration_s": seconds,
        "trial.average": "mean",
        "arena.start_heading_deg": math.degrees(heading_rad),
    }
    return evotick.evaluate(champion, trials=60, settings=settings, workers=1).fitness


async def judged(run):
    champion, headings_rad = evotick.load_champion(run.champion), (np.arange(TRIALS) + 0.3) * math.tau / TRIALS
    scores, touches, summaries = zip(*[await trial(champion, each) for each in headings_rad], strict=True)
    return (
        champion,
        headings_rad,
        {"playground": np.mean(scores), "touches": sum(touches), "faults": sum(each.faults for each in summaries)},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202, 203])
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            f"{kind}-{seed}": evotick.evolve(
                out=Path(folder, f"{kind}-{seed}"),
                controller=kind,
                seed=seed,
                settings={"robot": "thymio"},
                progress=False,
            )
            for kind in ("fpta", "mlp")
            for seed in parser.parse_args().seeds
        }

        async def judge_all():
            return await asyncio.gather(*map(judged, runs.values()))

        rows = {}
        for (name, run), (champion, headings_rad, row) in zip(runs.items(), asyncio.run(judge_all()), strict=True):
            here = np.mean([simulated(champion, each) for each in headings_rad])
            rows[name] = row | {
                "solved": run.success,
                "evaluations": run.evaluations,
                "here": here,
                "kept": row["playground"] / here,
            }
    print(json.dumps(rows))


if __name__ == "__main__":
    main()

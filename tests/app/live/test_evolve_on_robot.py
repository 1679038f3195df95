"""Evolution on an emulated robot."""

import asyncio
import csv
import json

import numpy as np
import pytest

import evotick
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from rigs import Wheels, eventually, port_of, python_process, with_option

SHORT = {"trial.duration_s": 0.5, "search.population": 4, "search.parents": 1, "success.sets": 1}


def trials_in(folder):
    return json.loads(file.read_text())["fitness"] if (file := folder / "trials.json").exists() else {}


def test_it_improves_on_random_genomes(tmp_path):
    settings = {"trial.step_s": 0.2, "trial.duration_s": 8}
    with evotick.emulate(settings=settings, lockstep=True) as emulators:
        options = {
            "robot": with_option(emulators.robot, "timeout=20"),
            "clock": evotick.VirtualClock(),
            "progress": False,
        }
        result = evotick.evolve(out=tmp_path, generations=25, settings=settings, **options)
    first = next(csv.DictReader((tmp_path / "generations.csv").read_text().splitlines()))
    assert result.fitness > float(first["mean"]) + 0.1
    assert evotick.evaluate(result.champion, trials=24, workers=1).fitness > float(first["mean"]) + 0.1
    assert result.crashes is None
    with pytest.raises(evotick.InputError, match="on a robot"):
        evotick.evolve(out=tmp_path, generations=11)


async def test_it_pauses_through_a_cut_link_and_resumes_after_being_killed(tmp_path):
    with evotick.emulate(model="khepera") as first:
        port, url = port_of(first.robot), first.robot
        line = ["-m", "evotick", "evolve", "avoid", "--out", tmp_path, "--robot", url, "--generations", "2"]
        line += [word for pair in SHORT.items() for word in ("--set", "{}={}".format(*pair))]
        async with python_process(*line) as process:
            await eventually(lambda: trials_in(tmp_path), 120)
            first.__exit__()
            await asyncio.sleep(2)
            paused = len(trials_in(tmp_path))
            async with evotick.emulate(model="khepera", port=port):
                await eventually(lambda: len(trials_in(tmp_path)) > paused, 120)
                process.kill()
                await process.wait()
    before = trials_in(tmp_path)
    async with evotick.emulate(model="khepera", port=port), python_process(*line) as process:
        assert await process.wait() == 0
    assert len(before) < len(trials_in(tmp_path))
    assert before.items() <= trials_in(tmp_path).items()
    assert evotick.load_champion(tmp_path).generation == 2


async def test_it_backs_away_from_a_wall_before_each_trial_and_stops_after_it(tmp_path):
    class AtAWall(Wheels):
        async def sense(self):
            backed = sum(each["left"] == each["right"] < -0.5 for each in self.driven) >= 3
            return await super().sense() | {
                name: evotick.Reading(0.0 if backed or name == "ir_rear" else 1.0, 0) for name in evotick.IR_NAMES
            }

    def nearest(run):
        return run.ir.max(axis=(0, 1))

    async with RobotEmulator(wheels := AtAWall(), "kjunior", 0.1).serve() as url:
        options = {"robot": url, "clock": evotick.VirtualClock(), "progress": False, "fitness": nearest}
        await asyncio.to_thread(evotick.evolve, out=tmp_path, generations=1, settings=SHORT, **options)
    assert {*trials_in(tmp_path).values()} == {0}
    assert wheels.driven[-1] == {"left": 0, "right": 0}


def test_what_a_robot_cannot_score_is_refused_before_it_moves(tmp_path):
    for task, options, message in [
        ("light-switch", {}, "cannot tell where it is"),
        ("avoid", {"fitness": lambda run: np.ptp(run.x_cm, axis=0)}, "has no 'x_cm'"),
        ("avoid", {"chip": "tcp://127.0.0.1:1"}, "not on both"),
    ]:
        with pytest.raises(evotick.InputError, match=message):
            evotick.evolve(task, out=tmp_path / "run", robot=(wheels := Wheels()), **options)
        assert not wheels.driven

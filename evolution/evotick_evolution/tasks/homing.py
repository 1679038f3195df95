"""Reach a target that only the camera can see: Garvie et al. (2020), sections 3.2 and 3.3."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from evotick_evolution.tasks.base import Task
from evotick_evolution.trajectory import Trajectory, step_sum
from evotick_runtime.arrays import Floats

T = dict(near=1.0, crash=0.3, best=1.0, scale=25.0)
T.update(eval("dict(" + os.environ.get("T", "") + ")"))


def fitness(run: Trajectory) -> Floats:
    """Eq. 4: the share of the first distance that is covered, or 2 at the target, averaged over the trial."""
    distance_cm, target = run.distance_cm("target")
    points = np.where(distance_cm < target.radius_cm, 2.0, 1 - distance_cm / np.maximum(distance_cm[0], 1e-9))
    return step_sum(points * run.running) / run.running.sum(axis=0)


def reached(run: Trajectory) -> Floats:
    distance_cm, target = run.distance_cm("target")
    return ((distance_cm < target.radius_cm) & run.running).any(axis=0) * 1.0


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    """Eq. 4 is ruled by trials that start near the target, and is hardly hurt by a crash."""
    distance_cm, target = run.distance_cm("target")
    beyond_cm = np.maximum(distance_cm - target.radius_cm, 0)
    nearness = 1 / (1 + beyond_cm / T["scale"]) + T["near"] * (beyond_cm == 0)
    kept = np.where(run.running, 1, T["crash"])
    return step_sum(nearness * kept) / len(nearness) + T["best"] * (nearness * run.running).max(axis=0) / 2


HOMING = Task([Path(__file__).with_suffix(".toml")], fitness, reached, _shaped, patches=["target"])
MAZE = replace(HOMING, settings_files=[*HOMING.settings_files, Path(__file__).with_name("maze.toml")])

"""Reach a target that only the camera can see: Garvie et al. (2020), sections 3.2 and 3.3."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.glances import GLANCES
from evotick_evolution.trajectory import Trajectory, step_sum
from evotick_runtime.arrays import Floats

T = dict(near=1.5, crash=0.3, lin=1, hyp=0.5, face=0, k=2, got=0.5, eq=0.5, s=8, best=0, move=0)
T.update(eval("dict(" + os.environ.get("T", "") + ")"))


def rewards(run: Trajectory) -> Floats:
    """The share of the first distance that is covered, or 2 at the target."""
    distance_cm, target = run.distance_cm("target")
    return np.where(distance_cm < target.radius_cm, 2.0, 1 - distance_cm / np.maximum(distance_cm[0], 1e-9))


def fitness(run: Trajectory) -> Floats:
    """Eq. 4."""
    return np.asarray(step_sum(rewards(run) * run.running) / run.running.sum(axis=0))


def reached(run: Trajectory) -> Floats:
    distance_cm, target = run.distance_cm("target")
    return np.asarray(((distance_cm < target.radius_cm) & run.running).any(axis=0), np.float64)


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    """Eq. 4 is ruled by trials that start near the target, and gives nothing for finding its direction."""
    distance_cm, target = run.distance_cm("target")
    beyond_cm = np.maximum(distance_cm - target.radius_cm, 0)
    nearness = (
        T["lin"] * (1 - beyond_cm / 100) + T["hyp"] / (1 + beyond_cm / T["s"]) + T["near"] * (beyond_cm == 0) * run.running
    )
    bearing_rad = np.arctan2(target.centre_cm[1] - run.y_cm, target.centre_cm[0] - run.x_cm)
    cos = np.cos(bearing_rad - run.heading_rad)
    facing = T["face"] * np.maximum(cos, 0) ** T["k"]
    kept = np.where(run.running, 1, T["crash"])
    return (
        step_sum((nearness + facing) * kept) / len(nearness)
        + T["eq"] * np.clip(scores, -0.5, 2) + T["got"] * reached(run)
        + T["best"] / (1 + beyond_cm.min(axis=0) / T["s"])
    )


HOMING = Task(
    [Path(__file__).with_suffix(".toml")], fitness, reached, _shaped, GLANCES, patches=["target"], rewards=rewards
)
MAZE = replace(HOMING, settings_files=[*HOMING.settings_files, Path(__file__).with_name("maze.toml")])

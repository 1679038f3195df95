"""Obstacle avoidance: Garvie et al. (2020), section 3.1."""

import os
from pathlib import Path

import numpy as np

from evotick_evolution.scores import Scores
from evotick_evolution.tasks.base import Task, WarmUp
from evotick_evolution.trajectory import Trajectory
from evotick_runtime.arrays import Floats

_PAPER_STEP_S = 0.2
P = dict(mode=1, crash=0.5, sq=0, cap=0.8, wi=2.0, wb=1.0, hi=0.6, sqrt=1, wc=0.5, turncap=1.0)
P.update(eval("dict(" + os.environ.get("T", "") + ")"))


def fitness(run: Trajectory) -> Floats:
    """Eq. 3: fast, straight and far from obstacles. A negative factor counts as zero."""
    left, right = run.wheels[:, 0], run.wheels[:, 1]
    speed = np.maximum(left + right, 0)
    straightness = np.maximum(1 - np.sqrt(np.abs(left - right)), 0)
    clearness = 1 - run.ir.max(axis=1)
    return np.asarray((speed * straightness * clearness).sum(axis=0) * (run.step_s / _PAPER_STEP_S))


h = P["hi"]
PAT = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [h, 0, 0, 0, 0, 0],
        [0, h, 0, 0, 0, 0],
        [0, 0, h, 0, 0, 0],
        [0, 0, 0, h, 0, 0],
        [0, 0, 0, 0, h, 0],
        [0, 0.7, 1, 0.7, 0, 0],
        [1, 1, 1, 1, 1, 0],
    ],
    float,
)


def reflexes(c):
    f = c.mean(2)
    t = c[:, :, 1] - c[:, :, 0]
    d = np.clip(t[:, 1:6] - t[:, :1], -P["turncap"], P["turncap"])
    d = np.sign(d) * np.abs(d) ** 0.5
    s = (
        np.minimum(f[:, 0], P["cap"]) * P.get("wf", 1)
        - P["wi"] * np.abs(t[:, 0])
        - 0.5 * d[:, 0]
        - d[:, 1]
        + d[:, 3]
        + 0.5 * d[:, 4]
        + P["wc"] * np.abs(d[:, 2])
    )
    if P["mode"] == 1:
        s = s - P["wb"] * np.maximum(f[:, 6], 0) + P.get("wt", 0.5) * np.minimum(np.abs(t[:, 6]), 0.5) ** 0.5
    return s


def shaped(s: Scores):
    return (
        s.fitness
        * np.where(s.crashed, P["crash"], 1)
        * np.minimum(s.squares / P.get("sqcap", 50), 1) ** P["sq"]
    )


AVOID = Task(Path(__file__).with_suffix(".toml"), fitness, WarmUp(PAT, reflexes), shaped)

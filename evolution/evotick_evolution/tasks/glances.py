"""The visual tasks' warm-up: set a robot down at many places, and see how its wheels would start."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from msgspec import structs

from evotick_evolution.benches import Columns
from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.tasks.base import WarmUp
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.arena import Arena
from evotick_sims.trials import Trial

W = dict(turn=3.0, gain=0.45, spin=0.35, stop=1.0, cone=0.6, back=0.5, wall=2, lin=0.5, stall=3, ridge=0.004)
W.update(eval("dict(" + os.environ.get("W", "") + ")"))
_LANES, _GLANCES = 8, 60
"""As many steps in all as one of homing's evaluations has."""


@lru_cache(maxsize=2)
def _poses(arena: Arena, radius_cm: float, seed: int) -> Floats:
    """Shape (glances, 3, lanes). Many are near the target, and many nearly face it."""
    assert arena.target
    stream, count = np.random.default_rng(seed), _LANES * _GLANCES
    size_cm, target = np.array([[arena.width_cm], [arena.height_cm]]), np.array(arena.target.centre_cm)[:, None]
    places = stream.uniform(radius_cm, size_cm - radius_cm, (2, count))
    places = target + (places - target) * np.minimum(stream.uniform(0.05, 1.8, count), 1)
    places = np.clip(places, radius_cm + stream.uniform(0, 4, count), size_cm - radius_cm - stream.uniform(0, 4, count))
    aside_rad = stream.uniform(-1, 1, count) * np.where(stream.random(count) < 0.45, W["cone"], math.pi)
    headings_rad = np.arctan2(*(target - places)[::-1]) + aside_rad
    return np.vstack([places, headings_rad]).reshape(3, _GLANCES, _LANES).swapaxes(0, 1)


def _respond(
    experiment: Experiment, controllers: BatchController, genomes: Genomes, trials: Sequence[Trial]
) -> Columns:
    from evotick_evolution.staging import stage_of
    from evotick_runtime.controllers.pooling import Pooling
    from evotick_sims.fleet import Fleet

    stage = stage_of(experiment)
    stage = replace(stage, arena=structs.replace(stage.arena, walls=(), cylinders=()))
    fleet = Fleet(stage, trials, len(genomes), experiment.genotype.eyes(genomes))
    pooling, commands = Pooling(experiment.controller.inputs, fleet.channels, len(fleet.active)), []
    lanes = [trial.key[-1] for trial in trials] * len(genomes)
    for poses in _poses(stage.arena, stage.robot.radius_cm, experiment.seed):
        fleet.place(poses[:, lanes])
        inputs = pooling(fleet.sense())
        commands.append(np.vstack([controllers.act(inputs, stage.step_s, fleet.active), inputs]))
    return [np.transpose(commands, (2, 0, 1))]


def _reflexes(experiment: Experiment, answers: Floats) -> Floats:
    """Head for a target that is ahead, turn either way until it is, and stop at it and at walls."""
    arena, radius_cm = experiment.arena, experiment.robot.radius_cm
    assert arena and arena.target
    x_cm, y_cm, heading_rad = _poses(arena, radius_cm, experiment.seed).transpose(1, 2, 0)
    to_target = (complex(*arena.target.centre_cm) - x_cm - 1j * y_cm) * np.exp(-1j * heading_rad)
    bearing_rad, beyond_cm = np.angle(to_target), np.abs(to_target) - (arena.target.radius_cm + radius_cm) / 2
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    free_cm = np.minimum(
        (np.where(cos > 0, arena.width_cm - x_cm, x_cm) - radius_cm) / np.abs(cos),
        (np.where(sin > 0, arena.height_cm - y_cm, y_cm) - radius_cm) / np.abs(sin),
    )
    commands, inputs = answers[..., :2], answers[..., 2:]
    forward, leftward = commands.mean(axis=3), (commands[..., 1] - commands[..., 0]) / 2
    is_ahead, is_there = np.abs(bearing_rad) < W["cone"], np.abs(to_target) < arena.target.radius_cm
    fastest = np.clip((free_cm - 2) / 8, -0.1, 1)
    wanted = np.minimum(np.clip(beyond_cm / 8, 0, 0.9), fastest)
    speed_errors = np.where(is_ahead, forward - wanted, forward - np.clip(forward, -0.15, np.minimum(fastest, 0.4)))
    errors = np.square(speed_errors) * np.where(fastest < 0.3, W["wall"] * 2, 1)
    stalling = np.square(np.maximum(0.4 - np.abs(commands).max(axis=3), 0))
    errors += W["stall"] * stalling * (beyond_cm > 5)
    errors = np.where(is_there, W["stop"] * np.square(np.maximum(np.abs(commands) - 0.15, 0)).sum(axis=3), errors)
    steering = np.square(leftward - W["gain"] * bearing_rad)
    turning = [
        np.where(is_ahead, steering, W["back"] * np.square(leftward - way * W["spin"]) * ((way * bearing_rad > 0) | (np.abs(bearing_rad) > 1.4)))
        for way in (1, -1)
    ]
    losses = errors.mean(axis=(1, 2)) + W["turn"] * (np.array(turning) * ~is_there).mean(axis=(2, 3))
    wishes = [np.where(is_ahead, W["gain"] * bearing_rad, way * W["spin"]) * ~is_there * W["turn"] ** 0.5 for way in (1, -1)]
    unexplained = _unexplained(inputs, np.stack([np.where(is_ahead, wanted, np.minimum(fastest, 0.1)) * ~is_there, *wishes], axis=-1))
    return np.asarray(-(losses + W["lin"] * (unexplained[0] + unexplained[1:])).min(axis=0))


def _unexplained(inputs: Floats, wishes: Floats) -> Floats:
    """What no weighted sum of a genome's inputs could give. It rewards a good filter before it is wired in."""
    inputs, wishes = inputs.reshape(len(inputs), -1, inputs.shape[-1]), wishes.reshape(-1, wishes.shape[-1])
    inputs, wishes = inputs - inputs.mean(axis=1, keepdims=True), wishes - wishes.mean(axis=0)
    likeness = inputs.mT @ wishes / len(wishes)
    # The ridge favours strong signals, which a circuit of little gain can use.
    weights = np.linalg.solve(inputs.mT @ inputs / len(wishes) + W["ridge"] * np.eye(inputs.shape[-1]), likeness)
    return np.asarray(wishes.var(axis=0) - (weights * likeness).sum(axis=1)).T


GLANCES = WarmUp(lambda experiment: experiment.camera is not None, _LANES, _respond, _reflexes)

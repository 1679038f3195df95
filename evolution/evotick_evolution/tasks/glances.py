"""The visual tasks' warm-up: set a robot down at many places, and see how its wheels would start."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import structs

from evotick_evolution.benches import Columns
from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.tasks.base import WarmUp
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.arena import Arena
from evotick_sims.trials import Trial

_GLANCE_S = 2.0
"""Long enough for a network to forget the place before."""
_AHEAD_RAD, _ASIDE_RAD = 0.7, 1.4
_STEERING_A_RAD, _SEARCHING_TURN = 0.45, 0.35
_TURN_WEIGHT, _WALL_WEIGHT, _STALL_WEIGHT, _FILTER_WEIGHT = 3.5, 4.0, 4.0, 0.5
_RIDGE = 0.004
_LANES, _GLANCES = 8, 60
"""As many steps in all as one of homing's evaluations has."""


@lru_cache(maxsize=2)
def _poses(arena: Arena, radius_cm: float, seed: int) -> Floats:
    """Shape (glances, 3, lanes). Many are near the target, and many nearly face it."""
    assert arena.target
    stream, count = np.random.default_rng(seed), _LANES * _GLANCES
    size_cm, target = (
        np.array([[arena.width_cm], [arena.height_cm]]),
        np.array(arena.target.centre_cm)[:, None],
    )
    places = stream.uniform(radius_cm, size_cm - radius_cm, (2, count))
    places = target + (places - target) * np.minimum(stream.uniform(0.05, 1.8, count), 1)
    places = np.clip(places, radius_cm + stream.uniform(0, 4, count), size_cm - radius_cm - stream.uniform(0, 4, count))
    aside_rad = stream.uniform(-1, 1, count) * np.where(stream.random(count) < 0.45, _AHEAD_RAD, math.pi)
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
        commands.append(np.vstack([controllers.act(inputs, _GLANCE_S, fleet.active), inputs]))
    return [np.transpose(commands, (2, 0, 1))]


class _Situations(NamedTuple):
    """Each has shape (lanes, glances)."""

    bearing_rad: Floats
    is_ahead: Flags
    is_there: Flags
    beyond_cm: Floats
    """From the middle of the band in which the robot is at the target and clear of its wall."""
    fastest: Floats
    """The most forward drive that the wall ahead allows."""


def _situations(experiment: Experiment) -> _Situations:
    arena, radius_cm = experiment.arena, experiment.robot.radius_cm
    assert arena and arena.target
    x_cm, y_cm, heading_rad = _poses(arena, radius_cm, experiment.seed).transpose(1, 2, 0)
    to_target = (complex(*arena.target.centre_cm) - x_cm - 1j * y_cm) * np.exp(-1j * heading_rad)
    bearing_rad, distance_cm = np.angle(to_target), np.abs(to_target)
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    free_cm = np.minimum(
        (np.where(cos > 0, arena.width_cm - x_cm, x_cm) - radius_cm) / np.abs(cos),
        (np.where(sin > 0, arena.height_cm - y_cm, y_cm) - radius_cm) / np.abs(sin),
    )
    beyond_cm = distance_cm - (arena.target.radius_cm + radius_cm) / 2
    is_ahead, is_there = np.abs(bearing_rad) < _AHEAD_RAD, distance_cm < arena.target.radius_cm
    return _Situations(bearing_rad, is_ahead, is_there, beyond_cm, np.clip((free_cm - 2) / 8, -0.1, 1))


def _reflexes(experiment: Experiment, answers: Floats) -> Floats:
    """Head for a target that is ahead, turn either way until it is, slow at walls, and stop only at it."""
    at, commands, inputs = _situations(experiment), answers[..., :2], answers[..., 2:]
    forward, leftward = commands.mean(axis=3), (commands[..., 1] - commands[..., 0]) / 2
    approach = np.minimum(np.clip(at.beyond_cm / 8, 0, 0.9), at.fastest)
    wanted = np.where(at.is_ahead, approach, np.clip(forward, -0.15, np.minimum(at.fastest, 0.4)))
    driving = np.square(forward - wanted) * np.where(at.fastest < 0.3, _WALL_WEIGHT, 1)
    driving += _STALL_WEIGHT * np.square(np.maximum(0.4 - np.abs(commands).max(axis=3), 0)) * (at.beyond_cm > 5)
    driving = np.where(at.is_there, np.square(np.maximum(np.abs(commands) - 0.15, 0)).sum(axis=3), driving)
    speeds, losses = np.where(at.is_ahead, approach, np.minimum(at.fastest, 0.1)) * ~at.is_there, []
    for way in (1, -1):
        turns = np.where(at.is_ahead, _STEERING_A_RAD * at.bearing_rad, way * _SEARCHING_TURN) * ~at.is_there
        # With the target a little to the other side, either turn will do.
        searching = (way * at.bearing_rad > 0) | (np.abs(at.bearing_rad) > _ASIDE_RAD)
        turning = np.square(leftward - turns) * np.where(at.is_ahead, 1, 0.5 * searching) * ~at.is_there
        unexplained = _unexplained(inputs, np.stack([speeds, turns * _TURN_WEIGHT**0.5], axis=-1))
        losses.append((driving + _TURN_WEIGHT * turning).mean(axis=(1, 2)) + _FILTER_WEIGHT * unexplained)
    return np.asarray(-np.min(losses, axis=0))


def _unexplained(inputs: Floats, wishes: Floats) -> Floats:
    """What no weighted sum of a genome's inputs could give. It rewards a good filter before it is wired in."""
    inputs, wishes = inputs.reshape(len(inputs), -1, inputs.shape[-1]), wishes.reshape(-1, wishes.shape[-1])
    inputs, wishes = inputs - inputs.mean(axis=1, keepdims=True), wishes - wishes.mean(axis=0)
    likeness = inputs.mT @ wishes / len(wishes)
    # The ridge favours strong signals, which a circuit of little gain can use.
    weights = np.linalg.solve(inputs.mT @ inputs / len(wishes) + _RIDGE * np.eye(inputs.shape[-1]), likeness)
    return np.asarray(wishes.var(axis=0).sum() - (weights * likeness).sum(axis=(1, 2)))


GLANCES = WarmUp(lambda experiment: experiment.camera is not None, _LANES, _respond, _reflexes)

"""The warm-up of `homing`: what a robot that is set down at many places should do at each."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evotick_evolution.envs.open_loop import POSE_CASES, POSES_A_CASE
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.tasks.homing.distance_field import distance_field
from evotick_evolution.tasks.homing.steering import TURN_WEIGHT, speeds_and_turns, visual_pretraining
from evotick_runtime.arrays import Flags, Floats
from evotick_sims.arena import Arena

_AHEAD_RAD, _ASIDE_RAD = 0.7, 1.4
_STEERING_A_RAD, _SEARCHING_TURN = 0.45, 0.35
_WALL_WEIGHT, _STALL_WEIGHT = 4.0, 4.0
_STEP_CM, _LOOKOUT_CM = 0.25, 12.0


class _Situations(NamedTuple):
    """Each has shape (cases, poses), after a first axis of three for the poses."""

    poses: Floats
    bearing_rad: Floats
    """Of the way to the target."""
    is_ahead: Flags
    is_there: Flags
    beyond_cm: Floats
    """From the middle of the band in which the robot is at the target and clear of its wall."""
    fastest: Floats
    """The most forward drive that the wall ahead allows."""


def _situations(scenario: Scenario) -> _Situations:
    return _drawn(scenario.required_arena(), scenario.robot.radius_cm, scenario.seed)


@lru_cache(maxsize=2)
def _drawn(arena: Arena, radius_cm: float, seed: int) -> _Situations:
    """Many are near the target or a wall, and many nearly face the right way."""
    assert arena.target
    stream, shape, field = np.random.default_rng(seed), (POSE_CASES, POSES_A_CASE), distance_field(arena, radius_cm)
    cells = np.argwhere(field.is_free)
    weights = (1 + (0.05 + field.length_cm[*cells.T] / 25) ** -1.3) * (1 + 0.5 * (field.room_cm[*cells.T] < 5))
    corners = stream.choice(cells, shape, p=weights / weights.sum())
    places = (corners + stream.random(corners.shape)) @ [1, 1j] * field.cell_cm
    to_target = complex(*arena.target.centre_cm) - places
    distance_cm, is_near = np.abs(to_target), np.abs(to_target) < 1.5 * arena.target.radius_cm
    bearing_rad = stream.uniform(-1, 1, shape) * np.where(stream.random(shape) < 0.45, _AHEAD_RAD, math.pi)
    way_rad = np.where(is_near, np.angle(to_target), field.at(field.direction_rad, places.real, places.imag))
    heading_rad, ahead_cm = way_rad - bearing_rad, np.arange(0, _LOOKOUT_CM, _STEP_CM)[:, None, None]
    is_free = arena.gaps_cm(places + ahead_cm * np.exp(1j * heading_rad)) > radius_cm - _STEP_CM
    return _Situations(
        np.stack([places.real, places.imag, heading_rad]),
        bearing_rad,
        np.abs(bearing_rad) < _AHEAD_RAD,
        distance_cm < arena.target.radius_cm,
        distance_cm - (arena.target.radius_cm + radius_cm) / 2,
        np.clip((_STEP_CM * is_free.cumprod(axis=0).sum(axis=0) - 2) / 8, -0.1, 1),
    )


def _approach(at: _Situations) -> Floats:
    return np.minimum(np.clip(at.beyond_cm / 8, 0, 0.9), at.fastest)


def _turns(at: _Situations, way: int) -> Floats:
    return np.where(at.is_ahead, _STEERING_A_RAD * at.bearing_rad, way * _SEARCHING_TURN) * ~at.is_there


def _loss(scenario: Scenario, answers: Floats, way: int) -> Floats:
    """Head for a target that is ahead, turn until it is, slow at walls, and stop only at it."""
    at, commands = _situations(scenario), answers[..., :2]
    forward, leftward = speeds_and_turns(answers)
    wanted = np.where(at.is_ahead, _approach(at), np.clip(forward, -0.15, np.minimum(at.fastest, 0.4)))
    driving = np.square(forward - wanted) * np.where(at.fastest < 0.3, _WALL_WEIGHT, 1)
    driving += _STALL_WEIGHT * np.square(np.maximum(0.4 - np.abs(commands).max(axis=3), 0)) * (at.beyond_cm > 5)
    driving = np.where(at.is_there, np.square(np.maximum(np.abs(commands) - 0.15, 0)).sum(axis=3), driving)
    # With the target a little to the other side, either turn will do.
    searching = (way * at.bearing_rad > 0) | (np.abs(at.bearing_rad) > _ASIDE_RAD)
    turning = np.square(leftward - _turns(at, way)) * np.where(at.is_ahead, 1, 0.5 * searching) * ~at.is_there
    return np.asarray((driving + TURN_WEIGHT * turning).mean(axis=(1, 2)))


def _wanted(scenario: Scenario, way: int) -> tuple[Floats, Floats]:
    at = _situations(scenario)
    return np.where(at.is_ahead, _approach(at), np.minimum(at.fastest, 0.1)) * ~at.is_there, _turns(at, way)


PRETRAINING = visual_pretraining(lambda scenario: _situations(scenario).poses, _wanted, _loss, ridge=0.015)

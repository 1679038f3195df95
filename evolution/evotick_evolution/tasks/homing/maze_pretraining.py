"""The warm-up of `maze`: follow whatever is on one side, and leave it for a target that is near and in sight.

It knows no route, and no side to prefer. Each case is in another of the layouts that the experiment draws.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evotick_evolution.envs.open_loop import POSE_CASES, POSES_A_CASE, case_trials
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.vary import drawn_part
from evotick_evolution.tasks.homing.steering import TURN_WEIGHT, speeds_and_turns, visual_pretraining
from evotick_runtime.arrays import Flags, Floats
from evotick_sims.arena import Arena

_PLACES_TRIED, _CLEARANCE_CM = 2000, 1.5
_SIGHT_CM, _SIGHT_RAD = 35.0, 1.7
"""The target counts as seen only this near, and this far from ahead. Beyond that five filters cannot place it."""
_FACING_SHARE = 0.55
_RAYS_RAD = np.radians([90, 45, 0, -45, -90])
_RAY_STEP_CM, _NEAR_CM, _FAR_CM = 0.5, 4.0, 15.0
_STEERING_A_RAD, _DRIFT_TURN, _SHARPEST_TURN = 0.45, 0.12, 0.8
_TURN_BY_RAY, _BRAKING_BY_RAY = np.array([-0.4, -0.3, 0, 1.5, 0.3]), np.array([0, 1.3, 0, 1.0, 0])
"""With the wall on the right. Neither uses the front ray, because the task's robot has lost that sensor."""


class _Situations(NamedTuple):
    """The last two axes of each are cases and poses."""

    poses: Floats
    bearing_rad: Floats
    distance_cm: Floats
    """Those of the target."""
    is_seen: Flags
    nearness: Floats
    """Of the obstacle along each ray, from 0 to 1."""


def _situations(scenario: Scenario) -> _Situations:
    cases = [
        _drawn(drawn_part(scenario, "arena", trial), scenario.robot.radius_cm, trial.key)
        for trial in case_trials(POSE_CASES, scenario.seed)
    ]
    return _Situations(*(np.stack(field, axis=-2) for field in zip(*cases, strict=True)))


@lru_cache(maxsize=2 * POSE_CASES)
def _drawn(arena: Arena, radius_cm: float, key: tuple[int, ...]) -> _Situations:
    """One case. Many of its poses are near the target, and many of those face it."""
    assert arena.target
    stream = np.random.default_rng(key)
    places = stream.random((_PLACES_TRIED, 2)) @ [arena.width_cm, 1j * arena.height_cm]
    places = places[arena.gaps_cm(places) > radius_cm + _CLEARANCE_CM]
    distance_cm = np.abs(complex(*arena.target.centre_cm) - places)
    weights = (1 + 1 / (0.05 + np.maximum(distance_cm - 10, 0) / 25)) * (1 + 2.0 * (distance_cm < _SIGHT_CM))
    places = stream.choice(places, POSES_A_CASE, p=weights / weights.sum())
    to_target = complex(*arena.target.centre_cm) - places
    is_in_view = (arena.gaps_cm(places + to_target * np.linspace(0, 0.97, 40)[:, None]) > 0).all(axis=0)
    shares = stream.uniform(-1, 1, POSES_A_CASE)
    bearing_rad = shares * np.where(is_in_view & (stream.random(POSES_A_CASE) < _FACING_SHARE), _SIGHT_RAD, math.pi)
    heading_rad, along_cm = np.angle(to_target) - bearing_rad, np.arange(0, radius_cm + _FAR_CM + 0.5, _RAY_STEP_CM)
    rays = places + along_cm[:, None, None] * np.exp(1j * (heading_rad + _RAYS_RAD[:, None]))
    gaps_cm = _RAY_STEP_CM * (arena.gaps_cm(rays) > 0.6 * _RAY_STEP_CM).cumprod(axis=0).sum(axis=0) - radius_cm
    return _Situations(
        np.stack([places.real, places.imag, heading_rad]),
        bearing_rad,
        np.abs(to_target),
        is_in_view & (np.abs(bearing_rad) < _SIGHT_RAD) & (np.abs(to_target) < _SIGHT_CM),
        np.interp(gaps_cm, [_NEAR_CM, _FAR_CM], [1, 0]),
    )


def _wanted(scenario: Scenario, way: int) -> tuple[Floats, Floats]:
    at, target = _situations(scenario), scenario.required_arena().target
    assert target
    nearness = np.moveaxis(at.nearness[::way], 0, -1)
    following = (
        np.clip(0.95 - nearness @ _BRAKING_BY_RAY, -0.5, 1),
        way * (np.clip(nearness @ _TURN_BY_RAY, -_SHARPEST_TURN, _SHARPEST_TURN) - _DRIFT_TURN),
    )
    homing = (
        np.clip((at.distance_cm - 8) / 10, 0, 0.9) * np.cos(at.bearing_rad / 1.5),
        _STEERING_A_RAD * at.bearing_rad,
    )
    speeds, turns = np.where(at.is_seen, np.multiply(homing, at.distance_cm >= target.radius_cm), following)
    return speeds, turns


def _loss(scenario: Scenario, answers: Floats, way: int) -> Floats:
    (speeds, turns), (wanted_speeds, wanted_turns) = speeds_and_turns(answers), _wanted(scenario, way)
    errors = np.square(speeds - wanted_speeds) + TURN_WEIGHT * np.square(turns - wanted_turns)
    return np.asarray(errors.mean(axis=(1, 2)))


PRETRAINING = visual_pretraining(lambda scenario: _situations(scenario).poses, _wanted, _loss, ridge=0.01)

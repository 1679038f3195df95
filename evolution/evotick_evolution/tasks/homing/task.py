"""Reach a target that only the camera can see: Garvie et al. (2020), section 3.2."""

from pathlib import Path

import numpy as np

from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.envs.vary import OBSTACLE_KEYS
from evotick_evolution.tasks.base import SPREAD, Task
from evotick_evolution.tasks.homing.distance_field import distance_field
from evotick_evolution.tasks.homing.pretraining import PRETRAINING
from evotick_runtime.arrays import Floats

_KEPT_AFTER_A_CRASH = 0.3
_FIRM_COMMAND = 0.7
_DAWDLING, _STRIDE_CM, _RECENT_S = 0.3, 20.0, 3.6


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
    """Eq. 4 is ruled by trials that start near the target, and gives little for the last centimetres."""
    arena = run.arena.emptied() if any(key.startswith(OBSTACLE_KEYS) for key in run.scenario.vary) else run.arena
    (distance_cm, target), field = run.distance_cm("target"), distance_field(arena, run.scenario.robot.radius_cm)
    beyond_cm = np.maximum(distance_cm - target.radius_cm, 0)
    way_left = field.at(field.length_cm, run.x_cm, run.y_cm) / field.longest_cm
    nearness = 1 - way_left + 0.5 / (1 + beyond_cm / 8)
    points = np.where(run.running, nearness + 1.5 * (beyond_cm == 0), _KEPT_AFTER_A_CRASH * nearness)
    points -= _idleness(run) * (beyond_cm > 0)
    return np.asarray(step_sum(points) / len(points) + 0.5 * np.clip(scores, -0.3, 1.5) + 0.6 * reached(run))


def _idleness(run: Trajectory) -> Floats:
    """Within the deadband a better command moves nothing, so weak commands count as well as getting nowhere."""
    weakness = np.maximum(1 - np.abs(run.commands).max(axis=1) / _FIRM_COMMAND, 0)
    places = run.x_cm + 1j * run.y_cm
    earlier = places[np.maximum(np.arange(len(places)) - round(_RECENT_S / run.step_s), 0)]
    return np.asarray(weakness**2 * run.running + _DAWDLING * np.maximum(1 - np.abs(places - earlier) / _STRIDE_CM, 0))


HOMING = Task(
    [SPREAD, Path(__file__).with_name("homing.toml")],
    fitness,
    reached,
    _shaped,
    PRETRAINING,
    zones=["target"],
    rewards=rewards,
    reads_only_ir=True,
)

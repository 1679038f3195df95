"""Find the target among obstacles that stand somewhere else in every trial: after Garvie et al. (2020), section 3.3."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.envs.vary import OBSTACLE_KEYS
from evotick_evolution.tasks.homing.maze_pretraining import PRETRAINING
from evotick_evolution.tasks.homing.task import HOMING
from evotick_runtime.arrays import Floats

_ENOUGH_SQUARES, _A_SQUARE, _A_CRASH = 24, 0.03, 0.6


def _shaped(run: Trajectory, _scores: Floats) -> Floats:
    """Eq. 4 punishes the detours that a maze needs. This pays for exploring, for the nearest pass, and for staying."""
    distance_cm, target = run.distance_cm("target")
    missed_by_cm = np.maximum(distance_cm - target.radius_cm, 0).min(axis=0)
    has_reached = missed_by_cm == 0
    stayed = step_sum(((distance_cm < target.radius_cm) & run.running).astype(np.float64)) / len(distance_cm)
    explored = np.where(has_reached, _ENOUGH_SQUARES, np.minimum(run.squares_visited(), _ENOUGH_SQUARES))
    nearness = 0.5 / (1 + missed_by_cm / 15) + 0.5 * has_reached
    return np.asarray(_A_SQUARE * explored + nearness + stayed - _A_CRASH * run.crashed)


def _emptied(scenario: Scenario) -> Scenario:
    vary = {key: spread for key, spread in scenario.vary.items() if not key.startswith(OBSTACLE_KEYS)}
    trial = structs.replace(scenario.trial, step_s=2 * scenario.trial.step_s)
    return structs.replace(scenario, arena=scenario.required_arena().emptied(), trial=trial, vary=vary)


MAZE = replace(
    HOMING,
    settings_files=[*HOMING.settings_files, Path(__file__).with_name("maze.toml")],
    shaped=_shaped,
    pretraining=PRETRAINING,
    easier=_emptied,
)

"""Obstacle avoidance: Garvie et al. (2020), section 3.1."""

from functools import partial
from pathlib import Path

import numpy as np

from evotick_evolution.envs.open_loop import Probe, case_trials, input_env
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.tasks.base import SPREAD, Pretraining, Task
from evotick_runtime.arrays import Floats
from evotick_runtime.wheeled import IR_NAMES

_PAPER_STEP_S = 0.2
_CRASH_SHARE = 0.5
_SETTLING_STEPS = 10

_DIES = 8

_NOTHING_NEAR, _ONE_SENSOR = np.zeros((1, 6)), 0.6 * np.eye(5, 6)
_IN_THE_WAY = [[0, 0.45, 0.7, 0.45, 0, 0], [0.4, 0.7, 0.55, 0.7, 0.4, 0], [0.7, 1, 1, 1, 0.7, 0]]
"""A wall ahead, a corner, and a corner that is very near."""
_TO_ONE_SIDE = [[0.5, 0.75, 0.5, 0, 0, 0], [0, 0, 0.5, 0.75, 0.5, 0]]
_PATTERNS = np.vstack([_NOTHING_NEAR, _ONE_SENSOR, _IN_THE_WAY, _TO_ONE_SIDE])
_SINGLES, _HEAD_ON, _WALLS = slice(1, 6), [3, 6, 7, 8], slice(6, None)
_TURN_AWAY = np.array([-0.5, -1, 0, 1, 0.5])


def rewards(run: Trajectory) -> Floats:
    """The terms of Eq. 3: fast, straight and far from obstacles. A negative factor counts as zero."""
    left, right = run.wheels[:, 0], run.wheels[:, 1]
    speed = np.maximum(left + right, 0)
    straightness = np.maximum(1 - np.sqrt(np.abs(left - right)), 0)
    clearness = 1 - run.proximity
    return np.asarray(speed * straightness * clearness)


def fitness(run: Trajectory) -> Floats:
    return step_sum(rewards(run)) * (run.step_s / _PAPER_STEP_S)


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    return scores * np.where(run.crashed, _CRASH_SHARE, 1)


def _probe(scenario: Scenario) -> Probe:
    """On each of a few dies, hold each pattern of inputs steady, and note the commands at the end."""
    inputs = np.tile(np.repeat(_PATTERNS, _SETTLING_STEPS, axis=0), (_DIES, 1, 1))
    return Probe(partial(input_env, inputs), case_trials(_DIES, scenario.seed), _settled_commands)


def _settled_commands(run: Trajectory) -> Floats:
    return run.commands[_SETTLING_STEPS - 1 :: _SETTLING_STEPS].transpose(2, 0, 1)


def _reflexes(_scenario: Scenario, commands: Floats) -> Floats:
    """Go straight when nothing is near, turn away from what is, and turn without advancing at a wall."""
    forward, leftward = commands.mean(axis=3), np.clip(commands[..., 1] - commands[..., 0], -1, 1)
    eager = np.sign(leftward) * np.sqrt(np.abs(leftward))  # So that the first hint of a turn counts.
    # Only an output that is at its rail is the same on every die.
    cruising = -6 * np.sqrt(np.maximum(0.98 - commands[:, :, 0], 0)).sum(axis=2)
    dodging = ((eager + leftward)[..., _SINGLES] * _TURN_AWAY).sum(axis=2)
    # Either way will do, but a robot that changes its mind gets stuck in corners.
    turning = 0.6 * np.abs(eager[..., _HEAD_ON].sum(axis=2))
    braking = -2 * np.maximum(forward[..., _WALLS], 0).sum(axis=2)
    return np.asarray((cruising + dodging + turning + braking).mean(axis=1))


AVOID = Task(
    [SPREAD, Path(__file__).with_suffix(".toml")],
    fitness,
    None,
    _shaped,
    Pretraining(lambda scenario: scenario.controller.inputs == IR_NAMES, _probe, _reflexes),
    rewards=rewards,
    is_summed=True,
    reads_only_ir=True,
)

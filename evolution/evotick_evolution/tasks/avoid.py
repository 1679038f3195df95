"""Obstacle avoidance: Garvie et al. (2020), section 3.1."""

from functools import partial
from pathlib import Path

import numpy as np

from evotick_evolution.envs.open_loop import Probe, case_trials, input_env
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.tasks.base import Pretraining, Task
from evotick_runtime.arrays import Floats
from evotick_runtime.wheeled import IR_NAMES

_PAPER_STEP_S = 0.2
_CRASH_SHARE = 0.5
_SETTLING_STEPS = 10

# Nothing near; something near each of the five front sensors; a wall ahead.
_PATTERNS = np.vstack([np.zeros(6), 0.6 * np.eye(5, 6), [0, 0.7, 1, 0.7, 0, 0]])
_TURN_AWAY = np.array([-0.5, -1, 0, 1, 0.5])


def rewards(run: Trajectory) -> Floats:
    """The terms of Eq. 3: fast, straight and far from obstacles. A negative factor counts as zero."""
    left, right = run.wheels[:, 0], run.wheels[:, 1]
    speed = np.maximum(left + right, 0)
    straightness = np.maximum(1 - np.sqrt(np.abs(left - right)), 0)
    clearness = 1 - run.ir.max(axis=1)
    return np.asarray(speed * straightness * clearness)


def fitness(run: Trajectory) -> Floats:
    return step_sum(rewards(run)) * (run.step_s / _PAPER_STEP_S)


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    return scores * np.where(run.crashed, _CRASH_SHARE, 1)


def _probe(scenario: Scenario) -> Probe:
    """Hold each pattern of inputs steady, and note the commands at the end."""
    held = partial(input_env, np.repeat(_PATTERNS[:, None], _SETTLING_STEPS, axis=1))
    return Probe(held, case_trials(len(_PATTERNS), scenario.seed), lambda run: run.commands[-1].T)


def _reflexes(_scenario: Scenario, commands: Floats) -> Floats:
    """Go straight when nothing is near, turn away from what is, and turn without advancing at a wall."""
    forward, leftward = commands.mean(axis=2), commands[:, :, 1] - commands[:, :, 0]
    turns = np.clip(leftward[:, 1:6] - leftward[:, :1], -1, 1)
    turns = np.sign(turns) * np.sqrt(np.abs(turns))
    # Only an output that is at its rail is the same on every die.
    cruising = 1 - 4 * np.sqrt(np.maximum(0.98 - commands[:, 0], 0)).sum(axis=1) - 2 * np.abs(leftward[:, 0])
    dodging = (turns * _TURN_AWAY).sum(axis=1) + 0.5 * np.abs(turns[:, 2])
    braking = 0.5 * np.sqrt(np.minimum(np.abs(leftward[:, 6]), 0.5)) - np.maximum(forward[:, 6], 0)
    return np.asarray(cruising + dodging + braking)


AVOID = Task(
    [Path(__file__).with_suffix(".toml")],
    fitness,
    None,
    _shaped,
    Pretraining(lambda scenario: scenario.controller.inputs == IR_NAMES, _probe, _reflexes),
    rewards=rewards,
    is_summed=True,
    reads_only_ir=True,
)

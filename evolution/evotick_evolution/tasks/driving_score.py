"""The driving score: Eq. 3 of Garvie et al., mended so that neither shuttling nor blindness earns anything."""

import numpy as np

from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_runtime.arrays import Floats
from evotick_sims.robot import steps_in

SMOOTHING_S = 0.8


def step_scores(wheels: Floats, proximity: Floats, step_s: float) -> Floats:
    """From -1 to 1 on each step. Steps are the first axis, and `wheels` has left and right as its second.

    Speed keeps its sign, and counts only as far as its recent mean bears it out.
    """
    steps, totals = steps_in(SMOOTHING_S, step_s), wheels.cumsum(axis=0)
    totals[steps:] -= totals[:-steps].copy()
    smoothed = (totals.T / np.minimum(np.arange(1, len(wheels) + 1), steps)).T
    return np.asarray(np.minimum(_straight_speed(wheels), _straight_speed(smoothed)) * (1 - proximity))


def _straight_speed(wheels: Floats) -> Floats:
    left, right = wheels[:, 0], wheels[:, 1]
    return np.asarray((left + right) / 2 * np.maximum(1 - np.sqrt(np.abs(left - right)), 0))


def scores_of(run: Trajectory) -> Floats:
    """Shape (steps, robots). A step in contact, or after the trial has ended, scores 0."""
    return np.asarray(step_scores(run.wheels, run.proximity, run.step_s) * (run.running & ~run.touching))


def driving_score(run: Trajectory) -> Floats:
    """Shape (robots,): the mean over the whole trial."""
    return step_sum(scores_of(run)) / len(run.running)


def window_scores(run: Trajectory) -> Floats:
    """Shape (robots, windows)."""
    assert run.scenario.score
    scores, spans = scores_of(run), run.scenario.score.spans_s(run.scenario.trial).values()
    windows = (scores[steps_in(from_s, run.step_s) : steps_in(to_s, run.step_s)] for from_s, to_s in spans)
    return np.column_stack([step_sum(each) / len(each) for each in windows])

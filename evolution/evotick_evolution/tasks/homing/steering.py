"""What the visual tasks' warm-ups share: poses to try, and how to judge the speeds and turns that are given there."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evotick_evolution.envs.open_loop import POSE_CASES, Probe, case_trials, commands_and_inputs, pose_env
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.tasks.base import Pretraining
from evotick_runtime.arrays import Floats

TURN_WEIGHT = 3.5
"""What an error in turning costs, beside the same error in speed."""
_FILTER_WEIGHT = 0.5


def speeds_and_turns(answers: Floats) -> tuple[Floats, Floats]:
    """The forward and the leftward part of each pair of commands."""
    left, right = answers[..., 0], answers[..., 1]
    return (left + right) / 2, (right - left) / 2


def visual_pretraining(
    poses: Callable[[Scenario], Floats],
    wanted: Callable[[Scenario, int], tuple[Floats, Floats]],
    loss: Callable[[Scenario, Floats, int], Floats],
    ridge: float,
) -> Pretraining:
    """`wanted` gives the speed and turn for each pose, and `loss` how far each genome's answers are from good ones.

    Both take a direction: 1 for a robot that searches anticlockwise, and -1 for one that searches clockwise. Nothing
    says which is better, so a genome is judged by the one that suits it.
    """

    def probe(scenario: Scenario) -> Probe:
        posed = partial(pose_env, poses(scenario), ())
        return Probe(posed, case_trials(POSE_CASES, scenario.seed), commands_and_inputs)

    def filters(scenario: Scenario, answers: Floats, way: int) -> Floats:
        return -_unexplained(answers[..., 2:], *wanted(scenario, way), ridge)

    def reflexes(scenario: Scenario, answers: Floats, way: int) -> Floats:
        return _FILTER_WEIGHT * filters(scenario, answers, way) - loss(scenario, answers, way)

    return Pretraining(
        lambda scenario: scenario.camera is not None,
        probe,
        partial(_either_way, reflexes),
        partial(_either_way, filters),
    )


def _either_way(score: Callable[[Scenario, Floats, int], Floats], scenario: Scenario, answers: Floats) -> Floats:
    return np.maximum(score(scenario, answers, 1), score(scenario, answers, -1))


def _unexplained(inputs: Floats, speeds: Floats, turns: Floats, ridge: float) -> Floats:
    """What no weighted sum of a genome's inputs could give. It rewards a good filter before that is wired in."""
    wanted = np.column_stack([speeds.ravel(), turns.ravel() * TURN_WEIGHT**0.5])
    inputs = inputs.reshape(len(inputs), len(wanted), -1)
    inputs, wanted = inputs - inputs.mean(axis=1, keepdims=True), wanted - wanted.mean(axis=0)
    covariance = inputs.mT @ wanted / len(wanted)
    # The ridge favours strong signals, which a circuit of little gain can use.
    weights = np.linalg.solve(inputs.mT @ inputs / len(wanted) + ridge * np.eye(inputs.shape[-1]), covariance)
    return np.asarray(wanted.var(axis=0).sum() - (weights * covariance).sum(axis=(1, 2)))

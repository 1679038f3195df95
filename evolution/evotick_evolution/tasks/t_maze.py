"""Choose an arm of a T again and again, while the reward moves between them: after Blynel and Floreano (2003)."""

from pathlib import Path

import numpy as np

from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.tasks.base import SPREAD, Task
from evotick_runtime.arrays import Flags, Floats
from evotick_sims.robot import steps_in
from evotick_sims.rules import Rule
from evotick_sims.scene import Scene

ROUNDS = 20
_MOVES = (4, 10), (11, 17)
"""The reward moves before one round of each of these ranges."""
_MOST_RIGHT = ROUNDS - len(_MOVES)
"""Nothing but a wrong choice can tell that it has moved."""
_ROUND_S, _OUTCOME_S = 12.0, 0.6
_ARM_SHARE = 0.25
"""An arm's end begins this share of the arena's width to the side of the start."""


class Rounds(Rule):
    """A round ends a moment after the robot reaches an arm's end, or at contact, or when time is up.

    The robot is then put back at the start. For that moment it senses `arm`, which is -1 on the left and 1 on the
    right, and `reward`, which is 1 or -1. The other variables are for scoring.
    """

    variables = ("reward", "arm", "rounds", "choices", "right_choices")

    def start(self, scene: Scene, robots: Flags) -> None:
        from evotick_sims.rounds import play_rounds  # Late, as reading a task must not wait for numba.

        if robots.all():
            self._starts, self._steps_left = scene.state.copy(), np.zeros(len(robots))
            self._rewarded_arms = np.zeros((len(robots), ROUNDS))
        round_steps, outcome_steps = (steps_in(each, scene.step_s) for each in (_ROUND_S, _OUTCOME_S))
        self._starts[:, robots], self._steps_left[robots] = scene.state[:, robots], round_steps
        self._rewarded_arms[robots] = _rewarded_arms(scene)[robots]
        self._play, self._sizes = play_rounds, (_ARM_SHARE * scene.arena.width_cm, round_steps, outcome_steps)

    def step(self, scene: Scene) -> None:
        own = self._starts, self._steps_left, self._rewarded_arms, self._sizes
        self._play(scene.state, scene.last_state, scene.active, scene.row_of(self.variables[0]), *own)


def _rewarded_arms(scene: Scene) -> Floats:
    """Shape (robots, rounds)."""
    moves = (np.floor(first + scene.random("t-maze") * (end - first)) for first, end in _MOVES)
    flips = sum(np.arange(ROUNDS) >= each[:, None] for each in moves) + (scene.random("t-maze")[:, None] < 0.5)
    return np.asarray((-1.0) ** flips)


def fitness(run: Trajectory) -> Floats:
    """Right choices, as a share of the most that there can be in as many rounds. `adapt` scores parts of a life."""
    right, choices, rounds = (run.final(name) - run[name][0] for name in ("right_choices", "choices", "rounds"))
    return np.asarray(right / (_MOST_RIGHT * np.maximum(np.maximum(rounds, choices), 1) / ROUNDS))


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    """Getting away from the start counts a little, and so does any choice, as early robots reach neither arm.

    Right choices on the side that has fewer count again, as always going one way is otherwise hard to improve on.
    """
    away_cm = np.abs(run.x_cm - run.x_cm[0]) + run.y_cm - run.y_cm[0]
    on_the_left = (np.diff(run["right_choices"], axis=0) * (run["arm"][1:] < 0)).sum(axis=0) / _MOST_RIGHT
    progress = 0.3 * run.final("choices") / ROUNDS + 0.1 * away_cm.max(axis=0) / run.arena.width_cm
    return np.asarray(
        scores + 2 * np.minimum(on_the_left, run.final("right_choices") / _MOST_RIGHT - on_the_left) + progress
    )


T_MAZE = Task(
    [SPREAD, Path(__file__).with_suffix(".toml")], fitness, None, _shaped, rules=[Rounds()], reads_only_ir=True
)

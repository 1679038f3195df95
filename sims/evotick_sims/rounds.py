"""The kernel of a T-maze's rounds."""

from typing import Any

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.compile.kernels import kernel
from evotick_sims.scene import AHEAD_X, HEADING_RAD, TOUCHING, X_CM


@kernel
def play_rounds(
    state: Floats,
    last_state: Floats,
    active: Flags,
    first_row: int,
    starts: Floats,
    steps_left: Floats,
    rewarded_arms: Floats,
    sizes: Any,
) -> None:
    """Judge the robots that have come to an arm's end, and put those whose round is over back at their start."""
    reward, arm, rounds, choices, right_choices = first_row, first_row + 1, first_row + 2, first_row + 3, first_row + 4
    arm_cm, round_steps, outcome_steps = sizes
    for robot in range(len(active)):
        if not active[robot]:
            continue
        own, aside_cm = state[:, robot], state[X_CM, robot] - starts[X_CM, robot]
        steps_left[robot] -= 1
        if not own[arm] and abs(aside_cm) > arm_cm:
            own[arm], steps_left[robot] = 1.0 if aside_cm > 0 else -1.0, outcome_steps
            own[reward] = own[arm] * rewarded_arms[robot, int(own[rounds])]
            own[choices] += 1
            own[right_choices] += own[reward] > 0
        if steps_left[robot] <= 0 or (own[TOUCHING] and not own[arm]):
            for row in range(AHEAD_X, HEADING_RAD + 1):
                own[row] = last_state[row, robot] = starts[row, robot]
            own[arm], own[reward], steps_left[robot] = 0.0, 0.0, round_steps
            own[rounds] += 1
            active[robot] = own[rounds] < rewarded_arms.shape[1]

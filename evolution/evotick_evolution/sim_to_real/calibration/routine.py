"""A short drive that shows a robot's faults, and that moves its centre by about two centimetres."""

import math
from bisect import bisect_right
from itertools import accumulate

import numpy as np

from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Command, Controller, Observation
from evotick_runtime.wheeled import IR_NAMES
from evotick_sims.robot import Robot

_TURN_RAD = 0.35
_LONGEST_S, _REST_S, _PAUSE_S = 1.2, 2.0, 0.3
_RUNGS, _LEAST_GAP_CM = 10, 2.0
_USEFUL_READINGS = (0.05, 0.95)


class Routine(Controller):
    """Rest; spin each way at rising drive values; then swing about each wheel. Every move is undone."""

    def __init__(self, robot: Robot, period_s: float, drive_scale: float) -> None:
        """A command of 1 is `drive_scale` times the robot's top speed."""
        steps, moves = max(round((robot.drive_steps or 100) * drive_scale), 1), [(_REST_S, 0.0, 0.0)]
        rungs = [rung * max(steps // (2 * _RUNGS), 1) / steps for rung in range(1, min(_RUNGS, steps // 2) + 1)]
        swings = [wheels for share in (0.6, 0.8, 0.6) for wheels in ((share, 0.0), (0.0, share))]
        for left, right in [*((-share, share) for share in rungs), *swings]:
            rate_rad_s = abs(right - left) * drive_scale * robot.top_speed_cm_s / robot.wheel_base_cm
            seconds = math.ceil(min(_TURN_RAD / rate_rad_s, _LONGEST_S) / period_s) * period_s
            # Backwards first, so that a swing never brings it nearer to the wall.
            moves += [(seconds, -left, -right), (_PAUSE_S, 0, 0), (seconds, left, right), (_PAUSE_S, 0, 0)]
        self._moves = [*moves, (_REST_S, 0.0, 0.0)]
        self._ends_s = list(accumulate(seconds for seconds, _, _ in self._moves))
        self.seconds, self._best_gap_cm = self._ends_s[-1], good_distance_cm(robot) - robot.front_cm

    def act(self, observation: Observation) -> Command:
        nearest = max(observation[name] for name in IR_NAMES[1:4])
        if observation.t_s < _REST_S / 2 and not _USEFUL_READINGS[0] < nearest < _USEFUL_READINGS[1]:
            raise InputError(
                f"the front sensors read {nearest:.2f}; stand the robot facing a long flat wall, "
                f"with a gap of about {self._best_gap_cm:.1f} cm and nothing else near"
            )
        _, left, right = self._moves[min(bisect_right(self._ends_s, observation.t_s + 1e-6), len(self._moves) - 1)]
        return {"left": left, "right": right}


def good_distance_cm(robot: Robot) -> float:
    """From the robot's middle to the wall: just beyond where a sensor saturates, so that its neighbours see it too."""
    saturated_cm = max((gap_cm for gap_cm, reading in robot.ir_curve if reading >= 1), default=0.0)
    gaps_cm, readings = np.transpose(robot.ir_curve[::-1])
    gap_cm = max(saturated_cm + 0.12 * (robot.ir_range_cm - saturated_cm), float(np.interp(0.9, readings, gaps_cm)))
    if robot.stand_in:
        gap_cm = max(gap_cm + robot.stand_in.place_cm[0], _LEAST_GAP_CM)
    return robot.radius_cm + gap_cm

"""What the proximity sensors alone tell of two small moves, each there and back: a turn, and a step ahead."""

from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.recovery.encoders import NOTICED_DELAY_S
from evotick_runtime.recovery.history import AS_MOTION, History
from evotick_runtime.recovery.self_model import USUAL_LAG_S, SelfModel

_LEAST_CHANGE, _MOST_MISFIT = 0.02, 0.25
_CLEARLY, _NEW_DELAY_COST = 1.5, 0.2


class Wiggles(NamedTuple):
    """A row for each sample."""

    moves: Floats
    """How far ahead and how far round the robot meant to be, in seconds of full drive."""
    readings: Floats
    delay_s: float
    is_clear: bool
    """Whether the moves explain what the readings did."""

    def are_exchanged(self) -> bool | None:
        """Whether the step was really a turn, and the turn a step. None if that is not clear.

        A turn alters the pattern of the readings, and a step only its size.
        """
        is_step = np.abs(self.moves[:, 0]) > np.abs(self.moves[:, 1])
        is_moved = np.abs(self.moves).max(axis=1) > 0.2 * np.abs(self.moves).max()
        moves = [self.readings[is_moved & own] for own in (is_step, ~is_step)]
        # An inverted sensor blurs the first comparison, and not the second.
        for step, turn in (
            [*map(_pattern_change, moves)],
            [_pattern_change(each - each.mean(axis=0)) for each in moves],
        ):
            if max(step, turn) > _CLEARLY * min(step, turn) + _LEAST_CHANGE / 2:
                return step > turn
        return None


def _pattern_change(readings: Floats) -> float:
    return float(np.linalg.svd(readings, compute_uv=False)[1:2].sum() / np.sqrt(max(len(readings), 1)))


def fit_wiggles(history: History, from_s: float, to_s: float, model: SelfModel, delays_s: Floats) -> Wiggles:
    """The delay is the one with which the place best explains the readings. Those must have come to rest by now."""
    samples = history.since(from_s)
    readings, all_times_s = np.array([each.proximity for each in samples]), np.array([each.t_s for each in samples])
    times_s = all_times_s[all_times_s <= to_s + 2 * USUAL_LAG_S]
    travel = history.travel(np.append(from_s, times_s), USUAL_LAG_S)
    moves = (travel[1:] - travel[0]) @ np.transpose(model.motor_map) @ AS_MOTION
    scaled = moves / (np.abs(moves).max() + 1e-9)
    terms = np.column_stack([np.ones(len(moves)), scaled.clip(0), scaled.clip(None, 0)])
    late = np.stack([np.interp(times_s + delays_s[:, None], all_times_s, each) for each in readings.T], axis=-1)
    misfits = np.square(terms @ np.linalg.pinv(terms, 1e-3) @ late - late).mean(axis=(1, 2))
    variances = late.var(axis=1).mean(axis=1)
    costs = misfits / (variances + _LEAST_CHANGE**2) - variances / (variances.max() + 1e-9)
    # If only one move shows, half its length more of delay explains it nearly as well.
    best = int((costs + _NEW_DELAY_COST * (np.abs(delays_s - model.delay_s) > NOTICED_DELAY_S)).argmin())
    is_clear = variances[best] > _LEAST_CHANGE**2 and misfits[best] < _MOST_MISFIT * variances[best]
    return Wiggles(moves, late[best], float(delays_s[best]), bool(is_clear))

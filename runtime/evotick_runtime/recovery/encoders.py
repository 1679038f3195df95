"""Learn the motors' map, delay and lag from the wheels' measured speeds, and notice when those no longer hold."""

import math
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.recovery.history import History
from evotick_runtime.recovery.self_model import LEAST_WHEEL_GAIN, MotorMap, SelfModel, as_map

MAX_DELAY_S = 2.5
"""Beyond the one that is expected."""
NOTICED_DELAY_S, _DELAY_STEP_S, _REVIEW_S = 0.3, 0.05, 8.0
_LAGS_S = (0.0, 0.1, 0.2, 0.35, 0.6, 1.0)
_MOST_MISFIT = 0.3
"""As a share of the speeds' root mean square."""
_UNEVEN, _OFF_SPEED, _COUPLED = 0.1, 0.25, 0.25
"""Sound wheels are within these shares: of each other, of their design, and of ignoring the other's command."""
_SURPRISE_S, _SURPRISE_SHARE = 0.5, 0.25
_TRIM_S, _TRIM_STEP = 3.0, 0.012


class MotorFit(NamedTuple):
    encoder_map: Floats
    delay_s: float
    lag_s: float
    is_good: bool
    misfits: Floats
    """The least with each delay."""

    def rules_out(self, delay_s: float) -> bool:
        near = np.abs(np.arange(len(self.misfits)) * _DELAY_STEP_S - delay_s) < NOTICED_DELAY_S - _DELAY_STEP_S
        return self.is_good and bool(self.misfits[near].min(initial=np.inf) > 1.5 * self.misfits.min() + 0.02)


def fit_motors(history: History, from_s: float, most_delay_s: float) -> MotorFit:
    """Least squares for every delay and lag on a grid."""
    samples = history.since(from_s)
    speeds, delays_s = np.array([each.encoders for each in samples]), np.arange(0, most_delay_s, _DELAY_STEP_S)
    spans_s = np.array([(each.t_s - each.step_s, each.t_s) for each in samples])
    travels = np.array([history.travel(spans_s - delays_s[:, None, None], lag_s) for lag_s in _LAGS_S])
    commands = (travels[..., 1, :] - travels[..., 0, :]) / np.diff(spans_s)
    across = commands.swapaxes(-1, -2)
    maps = np.linalg.solve(across @ commands + 1e-3 * np.eye(2), across @ speeds)
    misfits = np.sqrt(np.square(commands @ maps - speeds).mean(axis=(-1, -2)))
    lag, delay = np.unravel_index(misfits.argmin(), misfits.shape)
    is_good = misfits.min() < _MOST_MISFIT * np.sqrt(np.square(speeds).mean()) + 0.02
    return MotorFit(maps[lag, delay].T, float(delays_s[delay]), _LAGS_S[lag], bool(is_good), misfits.min(axis=0))


def tidied(matrix: Floats, expected: MotorMap) -> MotorMap:
    """Without the differences from the design that sound robots have, so that one of those is left alone."""
    matrix = np.where(
        np.abs(matrix) < np.maximum(_COUPLED * np.abs(matrix).max(axis=1, keepdims=True), LEAST_WHEEL_GAIN), 0, matrix
    )
    sizes, usual = np.abs(matrix).sum(axis=1), np.abs(expected).sum(axis=1)
    if matrix.all(axis=1).any() or not (sizes.all() and usual.all()):
        return as_map(matrix)
    left, right = sizes / usual
    if abs(left / right - 1) < _UNEVEN:
        left = right = (left + right) / 2
    best = max(left, right)
    gains = usual * [left, right] / (best if abs(best - 1) < _OFF_SPEED else 1)
    return as_map(np.sign(matrix) * gains[:, None])


def is_even(motor_map: MotorMap) -> bool:
    return bool(np.ptp(np.abs(motor_map).sum(axis=1)) == 0)


class EncoderWatch:
    """Compares each measured speed with the range of those lately asked for, so the exact lag is not needed."""

    def __init__(self) -> None:
        self._excess, self._measured, self._expected, self._steady_s = [0.0, 0.0], [0.0, 0.0], [0.0, 0.0], 0.0
        self._unreviewed_s = 0.0

    def is_surprised(self, history: History, model: SelfModel, peak_speed: float) -> bool:
        latest, newest_s = history.samples[-1], history.now_s - model.delay_s + 0.25
        recent = history.recent(model.delay_s + latest.step_s + 0.3 + 2.5 * model.lag_s)
        commands = [each.command for each in recent if each.t_s <= newest_s]
        if not commands or history.now_s - history.samples[0].t_s < model.delay_s + 0.5:
            return False
        assert latest.encoders
        share, steady = -math.expm1(-latest.step_s / _SURPRISE_S), []
        for wheel, ((a, b), speed) in enumerate(zip(model.encoder_map, latest.encoders, strict=True)):
            asked = [a * left + b * right for left, right in commands]
            low, high = min(asked), max(asked)
            self._excess[wheel] += share * (speed - min(max(speed, low), high) - self._excess[wheel])
            if high - low < 0.15 * abs(high) and abs(high) > 0.2 * peak_speed * abs(a + b) and speed / high > 0.5:
                steady.append((abs(speed), abs(sum(asked)) / len(asked)))
        if len(steady) == 2:
            self._steady_s += latest.step_s
            for wheel, (speed, wanted) in enumerate(steady):
                self._measured[wheel] += speed
                self._expected[wheel] += wanted
        self._unreviewed_s += latest.step_s
        if self._unreviewed_s > _REVIEW_S:  # A delay that hides within that range still shows in a longer fit.
            self._unreviewed_s = 0.0
            if fit_motors(history, history.now_s - _REVIEW_S, model.delay_s + 1.0).rules_out(model.delay_s):
                return True
        return max(map(abs, self._excess)) > _SURPRISE_SHARE * peak_speed + 0.03

    def trimmed(self, encoder_map: MotorMap, expected: MotorMap) -> MotorMap:
        """After some seconds of steady driving, the map with each wheel's gain as it was measured then."""
        if self._steady_s < _TRIM_S:
            return encoder_map
        shares = np.divide(self._measured, self._expected)
        self._measured, self._expected, self._steady_s = [0.0, 0.0], [0.0, 0.0], 0.0
        is_off = abs(shares[0] / shares[1] - 1) > _TRIM_STEP or abs(shares.mean() - 1) > _OFF_SPEED
        return tidied(shares[:, None] * encoder_map, expected) if is_off else encoder_map

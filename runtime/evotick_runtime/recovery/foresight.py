"""How well a self-model foretells the changes in the proximity readings."""

import math
from collections.abc import Mapping

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.recovery.history import AS_MOTION, History
from evotick_runtime.recovery.repair import Repair
from evotick_runtime.recovery.self_model import Design, SelfModel

_SPAN_S, _IN_VIEW = 0.6, 0.12
_MEMORY_S, _MOST_KEPT, _DOUBT, _USUAL_ERROR = 12.0, 2.0, 0.1, 0.3
_GAINS = np.arange(0.3, 0.81, 0.025)
_CLEARLY, _MOST_SPANS = 0.75, 40


class Foresight:
    def __init__(self, design: Design) -> None:
        self._design, self._due_s, self._missed, self._changed = design, 0.0, 0.0, 0.0

    def errors(self) -> tuple[float, float]:
        """The least and the most that its error of late may be, which are far apart if it has seen little.

        It is 0 if the changes were all foreseen, 1 if they were unrelated to the moves, and 2 if they were opposite.
        """
        return self._missed / (self._changed + _DOUBT), (self._missed + _DOUBT) / (self._changed + _DOUBT)

    def update(self, history: History, model: SelfModel, repair: Repair) -> None:
        if history.now_s < self._due_s - 1e-6:
            return
        self._due_s, kept, then = history.now_s + _SPAN_S, math.exp(-_SPAN_S / _MEMORY_S), history.at(_SPAN_S)
        kept = min(kept, _MOST_KEPT / (self._changed + 1e-9))
        self._missed, self._changed = kept * self._missed, kept * self._changed
        if max((before := repair.levels(then.proximity)).values(), default=0) >= _IN_VIEW:
            late_s = model.delay_s + model.lag_s
            recent = history.recent(history.now_s - then.t_s + late_s)
            move = repair.move(each for each in recent if each.t_s <= history.now_s - late_s + each.step_s)
            missed, changed = _squares(
                self._design, before, repair.levels(history.samples[-1].proximity), np.array([move])
            )
            self._missed, self._changed = self._missed + float(missed[0]), self._changed + float(changed[0])


def _squares(
    design: Design, before: Mapping[int, float], after: Mapping[int, float], moves: Floats
) -> tuple[Floats, Floats]:
    """For each move that may have been made: the squares of what was not foreseen, and of both changes."""
    first, last = np.array([[*before.values()], [*after.values()]])
    predicted = design.wall.after(design.wall.walls(before), *np.vstack([(0, 0), moves]).T)[:, list(before)]
    counts = (first > _IN_VIEW) | (predicted[1:] > 0)  # Nothing can foretell a wall that was out of sight.
    foreseen, changes = (predicted[1:] - predicted[0]) * counts, (last - first) * counts
    return np.square(foreseen - changes).sum(axis=1), (np.square(foreseen) + np.square(changes)).sum(axis=1)


def errors_since(design: Design, history: History, from_s: float, model: SelfModel, motor_maps: Floats) -> Floats:
    """The error of foresight since then, with each of several motor maps."""
    missed, changed = squares_since(design, history, from_s, model, motor_maps)
    return np.asarray((missed + _USUAL_ERROR * _DOUBT) / (changed + _DOUBT))


def squares_since(design: Design, history: History, from_s: float, model: SelfModel, motor_maps: Floats) -> Floats:
    """The error's numerator for each map, and its denominator, which says how much there was to go by."""
    samples, repair = history.since(from_s + model.delay_s), Repair(model, design)
    if not samples:
        return np.zeros((2, len(motor_maps)))
    times_s = np.array([each.t_s for each in samples])
    travel_s = history.travel(times_s - model.delay_s, model.lag_s)
    lasts, totals = np.searchsorted(times_s, times_s + _SPAN_S - 1e-6), np.zeros((2, len(motor_maps)))
    for first in range(0, len(samples), max(len(samples) // _MOST_SPANS, 1)):
        last, before = lasts[first], repair.levels(samples[first].proximity)
        if last < len(samples) and max(before.values(), default=0) >= _IN_VIEW:
            moves = motor_maps @ (travel_s[last] - travel_s[first]) @ AS_MOTION * [1, design.spin_rad_s]
            totals += _squares(design, before, repair.levels(samples[last].proximity), moves)
    return totals


def fit_wheel_gains(design: Design, history: History, from_s: float, model: SelfModel) -> Floats:
    """The motor map with the one wheel weakened, if any, that best explains the readings since then."""
    gains = np.array([(1, 1), *((each, 1) for each in _GAINS), *((1, each) for each in _GAINS)])
    maps = gains[..., None] * np.sign(model.motor_map)
    errors = errors_since(design, history, from_s, model, maps)
    return np.asarray(maps[errors.argmin() if errors.min() < _CLEARLY * errors[0] else 0])

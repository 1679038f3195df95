"""Control the proximity sensors' common gain, which dark walls and weak emitters lower."""

from collections.abc import Iterable

import numpy as np
from msgspec import structs

from evotick_runtime.recovery.foresight import squares_since
from evotick_runtime.recovery.history import History, Sample
from evotick_runtime.recovery.self_model import Design, SelfModel

WINDOW_S = 20.0
_DIM, _VERY_DIM, _LEAST_GAIN, _LEAST_PEAK = 0.6, 0.25, 0.08, 0.06
"""Sound sensors reach more than the first."""
_OVERFLOW, _ABOVE_PEAK = 1.3, (1.0, 1.3, 1.7)
_GOOD_ERROR, _BETTER, _DOUBT, _NOT_TO_BE_BETTERED = 0.4, 0.6, 0.5, 0.15


def _peak(design: Design, model: SelfModel, samples: Iterable[Sample]) -> float:
    rests = [model.sensor(name).rest for name in design.bearings_rad]
    return max(abs(level - rest) for each in samples for level, rest in zip(each.proximity, rests, strict=True))


def with_fitted_gain(design: Design, history: History, model: SelfModel, probed_s: float | None = None) -> SelfModel:
    """If the latest readings were all low, and would make far more sense amplified, the model that amplifies them.

    A probe that began at `probed_s` is too little to go by, unless they were very low.
    """
    peak = _peak(design, model, history.recent(WINDOW_S))
    from_s, low = (history.now_s - WINDOW_S, _DIM) if probed_s is None else (probed_s, _VERY_DIM)
    if not _LEAST_PEAK < peak < low * model.proximity_gain:
        return model
    maps = np.array([model.motor_map])
    missed, changed = squares_since(design, history, from_s, model, maps)[:, 0]
    if (error_as_is := (missed + _DOUBT / 50) / (changed + _DOUBT / 50)) < _NOT_TO_BE_BETTERED:
        return model
    gains = (peak * each for each in _ABOVE_PEAK if peak * each < _DIM * model.proximity_gain)
    models = [structs.replace(model, proximity_gain=max(round(each, 2), _LEAST_GAIN)) for each in gains]
    missed, changed = np.hstack([squares_since(design, history, from_s, each, maps) for each in models])
    errors = (missed + _DOUBT) / (changed + _DOUBT)
    good_error = _GOOD_ERROR if peak < _VERY_DIM else _GOOD_ERROR / 2  # Otherwise, less is lost by waiting.
    return models[int(errors.argmin())] if errors.min() < min(good_error, _BETTER * error_as_is) else model


def without_overflow(design: Design, latest: Sample, model: SelfModel) -> SelfModel:
    """With less amplification, if a reading is more than the sensors were thought able to give."""
    if model.proximity_gain == 1 or (peak := _peak(design, model, [latest])) < _OVERFLOW * model.proximity_gain:
        return model
    return structs.replace(model, proximity_gain=round(peak, 2) if peak < _VERY_DIM else 1.0)

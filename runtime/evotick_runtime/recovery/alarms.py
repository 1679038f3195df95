"""Notice that something is amiss, from the proximity readings and the commands."""

import math
from collections.abc import Sequence
from enum import Enum

_SMOOTHING_S, _STEADY, _IN_VIEW, _WELL_IN_VIEW = 0.3, 0.03, 0.08, 0.3
_PROGRESS_S, _LEAST_PROGRESS = 3.0, 0.25
"""Progress is a running mean of forward speed, far from obstacles."""
_FAULTY_ERROR, _FAULTY_SENSORS_ERROR, _MORE_ERROR = 0.34, 0.6, 0.2
"""The error of foresight that shows a fault. Faults of the sensors, which encoders cannot find, make large ones."""
_STRAIGHT = 0.15
_SOUND_SHARE, _MOST_FAULTY_ERROR = 0.75, 0.9
_MORE_PATIENCE, _FORGETTING_S = 3.0, 300.0
"""A false alarm multiplies the time for which its sign must last. That wears off while the sign is absent."""


class Alarm(Enum):
    """Each with the seconds for which its sign must last."""

    PRESSING = 2.0
    """It drives, and sees something that never changes."""
    STALLED = 3.0
    """It makes little headway, and has not shown that it is sound."""
    SURPRISED = 1.0
    """Its readings do not change as its moves should change them."""
    BLIND = 15.0
    """It has seen nothing at all, for longer than it takes to cross the room."""


class Alarms:
    def __init__(self, crossing_s: float) -> None:
        self._patience = dict.fromkeys(Alarm, 1.0)
        self._longest_blind_s, self._false_error, self._error = crossing_s, 0.0, 0.0
        self.reset()

    def reset(self) -> None:
        self._lasted_s, self._progress = dict.fromkeys(Alarm, 0.0), 0.6
        self._is_surprised = self.seems_sound = False
        self._smooth: list[float] = []
        self._anchor: list[float] = []

    def was_false(self, alarm: Alarm) -> None:
        self._patience[alarm] *= _MORE_PATIENCE
        if alarm is Alarm.SURPRISED:  # This body, or this room, is harder to foretell than most.
            self._false_error = self._error

    def note_foresight(self, least: float, most: float, knows_motors: bool) -> None:
        """Take the bounds of its error."""
        usual = _FAULTY_SENSORS_ERROR if knows_motors else _FAULTY_ERROR
        faulty = min(max(usual, self._false_error + _MORE_ERROR), _MOST_FAULTY_ERROR)
        self._error, self._is_surprised, self.seems_sound = least, least > faulty, most < _SOUND_SHARE * faulty

    def raised(self, levels: Sequence[float], forward: float, leftward: float, step_s: float) -> Alarm | None:
        """The speeds are shares of the fastest that the robot drives."""
        share = -math.expm1(-step_s / _SMOOTHING_S)
        self._smooth = [was + share * (now - was) for was, now in zip(self._smooth or levels, levels, strict=True)]
        changes = [abs(now - was) for now, was in zip(self._smooth, self._anchor, strict=False)]
        is_steady, nearest = max(changes, default=1) < _STEADY, max(self._smooth, default=0.0)
        self._anchor = self._anchor if is_steady else self._smooth
        self._progress += -math.expm1(-step_s / _PROGRESS_S) * (forward * (1 - nearest) - self._progress)
        signs = {
            Alarm.PRESSING: is_steady
            and nearest > _IN_VIEW
            and abs(forward) + abs(leftward) > 0.15
            and not self.seems_sound,
            Alarm.STALLED: self._progress < _LEAST_PROGRESS and not self.seems_sound,
            Alarm.SURPRISED: self._is_surprised,
            Alarm.BLIND: nearest <= _IN_VIEW,
        }
        if not signs[Alarm.BLIND]:  # The room may be larger than it was told.
            self._longest_blind_s = max(self._longest_blind_s, 1.5 * self._lasted_s[Alarm.BLIND])
        self._patience[Alarm.BLIND] = max(self._patience[Alarm.BLIND], self._longest_blind_s / Alarm.BLIND.value)
        for alarm, shows in signs.items():
            counts = alarm is not Alarm.BLIND or abs(leftward) < _STRAIGHT * forward  # Circles cross no room.
            self._lasted_s[alarm] = (self._lasted_s[alarm] + step_s * counts) * shows
            self._patience[alarm] -= (self._patience[alarm] - 1) * step_s / _FORGETTING_S * (not shows)
        self._false_error *= 1 - step_s / _FORGETTING_S
        due = (each for each in signs if self._lasted_s[each] >= each.value * self._patience[each])
        # A test is of use only where there is something to see.
        needed = {Alarm.SURPRISED: _WELL_IN_VIEW, Alarm.STALLED: _IN_VIEW}
        return next((each for each in due if nearest >= needed.get(each, 0.0)), None)

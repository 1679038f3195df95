"""Undo the faults of a self-model, so that a controller meets the body that it expects."""

from collections.abc import Iterable, Sequence

import numpy as np

from evotick_runtime.recovery.history import History, Pair, Sample
from evotick_runtime.recovery.self_model import Design, SelfModel

_NOISE = 0.02
"""Taken off a reading before its gain is raised, or the robot would steer by it."""


class Repair:
    def __init__(self, model: SelfModel, design: Design) -> None:
        self._model, self._design, names = model, design, list(design.bearings_rad)
        self._late_s = max(model.delay_s - design.delay_s, 0.0)
        self.changes_readings = bool(model.sensors or model.proximity_gain < 1 or self._late_s)
        self._sources = {
            names.index(fault.reads_for): (channel, fault.rest, 1 / (fault.gain * model.proximity_gain))
            for channel, fault in enumerate(map(model.sensor, names))
            if fault.gain
        }
        self.working_places = list(self._sources)
        self._inverse = np.linalg.pinv(model.motor_map)
        self._commands = (self._inverse @ design.motor_map).tolist()
        self._is_as_designed = model.motor_map == design.motor_map
        self._scale = max(1.0, *(abs(a) + abs(b) for a, b in self._commands))

        self.top_speed = 1 / float(np.abs(self._inverse.sum(axis=1)).max())
        """Straight ahead."""

    def command(self, left: float, right: float) -> Pair:
        """With a weak wheel, the robot follows the same paths more slowly."""
        if self._is_as_designed:
            return left, right
        (a, b), (c, d) = self._commands
        return (a * left + b * right) / self._scale, (c * left + d * right) / self._scale

    def command_for(self, wheels: Pair, size: float) -> Pair:
        """One whose larger part has this size, and that turns the wheels in this proportion."""
        command = self._inverse @ wheels
        left, right = (command * size / np.abs(command).max()).tolist()
        return left, right

    def motion(self, command: Pair) -> Pair:
        """The forward speed and the leftward turn that a command gives, as shares of those at full drive."""
        left, right = (a * command[0] + b * command[1] for a, b in self._model.motor_map)
        return (left + right) / 2, (right - left) / 2

    def move(self, samples: Iterable[Sample]) -> Pair:
        """How far their commands take it: ahead, in seconds of full drive, and leftwards, in radians."""
        motions = [(self.motion(each.command), each.step_s) for each in samples]
        ahead_s, turned_s = (sum(motion[way] * step_s for motion, step_s in motions) for way in range(2))
        return ahead_s, turned_s * self._design.spin_rad_s

    def levels(self, readings: Sequence[float]) -> dict[int, float]:
        """What the sensors that work say, by their true places."""
        return {
            place: min(max(abs(readings[channel] - rest) * gain - _NOISE * (gain - 1), 0.0), 1.0)
            for place, (channel, rest, gain) in self._sources.items()
        }

    def readings(self, readings: Sequence[float], history: History) -> list[float]:
        """Dead sensors are filled in, and late ones are brought forward by the moves since."""
        levels, places, model = self.levels(readings), range(len(readings)), self._model
        if self._late_s:
            return self._design.wall.predicted(levels, *self.move(history.recent(self._late_s + model.lag_s + 0.05)))
        if len(levels) < len(places):
            levels = dict(enumerate(self._design.wall.predicted(levels, 0.0, 0.0))) | levels
        return [levels[place] for place in places]

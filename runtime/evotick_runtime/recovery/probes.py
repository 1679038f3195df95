"""The moves with which a robot tests itself. Each is a generator of commands, and returns what it has found."""

import math
from collections.abc import Generator, Sequence
from typing import TypeVar

import numpy as np
from msgspec import structs

from evotick_runtime.arrays import Floats
from evotick_runtime.recovery.encoders import MAX_DELAY_S, NOTICED_DELAY_S, fit_motors, tidied
from evotick_runtime.recovery.foresight import errors_since, fit_wheel_gains
from evotick_runtime.recovery.history import AS_MOTION, History, Pair
from evotick_runtime.recovery.repair import Repair
from evotick_runtime.recovery.ring import RingFit, fit_rests, fit_ring
from evotick_runtime.recovery.self_model import Design, MotorMap, SelfModel, as_map, is_invertible
from evotick_runtime.recovery.wiggles import Wiggles, fit_wiggles

Found = TypeVar("Found")
Probe = Generator[Pair, None, Found]

AHEAD, LEFTWARDS, STILL = (1.0, 1.0), (-1.0, 1.0), (0.0, 0.0)
_WIGGLE_S, _SETTLED_S, _SETTLED_CHANGE = 0.4, 0.6, 0.08
_SHORTEST_TURN_S, _LONGEST_TURN_S = 3.6, 8.0
_LONG_WIGGLE_S, _FACING_RAD = 0.6, 0.6
_SOUND_ERROR, _BETTER = 0.15, 0.85
_LEFT_REVERSED, _SWAPPED, _BACKWARDS = np.diag([-1.0, 1.0]), np.eye(2)[::-1], -np.eye(2)[::-1]
"""In turn, they exchange going ahead with turning, reverse only the turning, and reverse only the going ahead."""


def with_encoder_map(model: SelfModel, encoder_map: MotorMap) -> SelfModel:
    """Encoders that have been caught out stay corrected. If one shows nothing, the motors are taken to be as before."""
    if not is_invertible(encoder_map):
        return structs.replace(model, encoder_map=encoder_map)
    was_honest = model.encoder_map == model.motor_map or not is_invertible(model.encoder_map)
    correction = np.eye(2) if was_honest else np.rint(model.motor_map @ np.linalg.inv(model.encoder_map))
    motor_map = as_map(correction @ encoder_map)
    return structs.replace(
        model, encoder_map=encoder_map, motor_map=motor_map if is_invertible(motor_map) else encoder_map
    )


def with_one_motor_reversed(model: SelfModel) -> SelfModel:
    return _corrected(model, _LEFT_REVERSED)


def _corrected(model: SelfModel, correction: Floats) -> SelfModel:
    return structs.replace(model, motor_map=as_map(correction @ model.motor_map))


class Probes:
    """`speed` is the largest command that they may give."""

    def __init__(self, design: Design, history: History, speed: float) -> None:
        self._design, self._history, self._speed = design, history, speed
        self.began_s, self._most_delay_s = history.now_s, design.delay_s + MAX_DELAY_S

    def bears_out(self, found: SelfModel, old: SelfModel) -> bool:
        """Whether a new wiring foretells the readings of these probes clearly better than the old one does."""
        if found == old:
            return True
        new_error, old_error = (
            errors_since(self._design, self._history, self.began_s, each, np.array([each.motor_map]))[0]
            for each in (found, old)
        )
        return bool(new_error < _BETTER * old_error)

    def motors(self, model: SelfModel) -> Probe[SelfModel | None]:
        """By the encoders. None if no linear map explains them."""
        from_s = self._history.now_s
        yield from self._wiggle(model, LEFTWARDS)
        yield from self._wiggle(model, AHEAD)
        if (fit := fit_motors(self._history, from_s, self._most_delay_s)).delay_s > 0.2:
            yield from self._hold(STILL, min(fit.delay_s, 1.5))
            fit = fit_motors(self._history, from_s, self._most_delay_s)
        if not fit.is_good:
            return None
        model = structs.replace(self._delayed(model, fit.delay_s), lag_s=max(fit.lag_s, SelfModel().lag_s))
        return with_encoder_map(model, tidied(fit.encoder_map, self._design.motor_map))

    def sensors(self, model: SelfModel) -> Probe[SelfModel | None]:
        """When the motors are known. None if the turn told nothing."""
        ring = yield from self._turn(model, (0.88, 0.97, 1.06))
        return structs.replace(model, sensors=ring.sensors) if ring.rate or ring.sensors != model.sensors else None

    def both(self, model: SelfModel) -> Probe[SelfModel | None]:
        """By the proximity sensors alone."""
        delays_s = np.arange(0, self._most_delay_s, 0.1)
        yield from self._settle(model, self._most_delay_s)
        from_s = self._history.now_s
        wiggles = yield from self._seen_wiggles(model, (LEFTWARDS, AHEAD), _WIGGLE_S, delays_s)
        if errors_since(self._design, self._history, from_s, model, np.array([model.motor_map]))[0] < _SOUND_ERROR:
            return model
        are_exchanged = wiggles.are_exchanged()
        if not wiggles.is_clear or are_exchanged is None:  # What was meant as a whole turn might then drive it away.
            sensors = fit_rests(wiggles.readings, self._design.bearings_rad, model)
            return structs.replace(model, sensors=sensors) if sensors != model.sensors else None
        model = self._delayed(with_one_motor_reversed(model) if are_exchanged else model, wiggles.delay_s)
        ring = yield from self._turn(model, [sign * rate for sign in (1, -1) for rate in (0.75, 0.86, 0.97)])
        if not ring.rate:
            return None
        model = structs.replace(_corrected(model, _SWAPPED) if ring.rate < 0 else model, sensors=ring.sensors)
        aside_rad = self._turn_to_face(model, ring.peak_rad)
        way = self._way_ahead(model, wiggles.moves[:, int(are_exchanged)], wiggles.readings)
        if not way or abs(aside_rad) > _FACING_RAD:
            command, rad_s = self._spin(model, math.copysign(1, aside_rad))
            yield from self._hold(command, abs(aside_rad / ring.rate) / rad_s)
            wiggles = yield from self._seen_wiggles(model, (AHEAD,), _LONG_WIGGLE_S, np.array([model.delay_s]))
            way = self._way_ahead(model, wiggles.moves[:, 0], wiggles.readings)
        model = _corrected(model, _BACKWARDS) if way < 0 else model
        matrix = fit_wheel_gains(self._design, self._history, from_s, model)
        return structs.replace(model, motor_map=tidied(matrix, self._design.motor_map))

    def _delayed(self, model: SelfModel, delay_s: float) -> SelfModel:
        is_noticed = abs(delay_s - self._design.delay_s) > NOTICED_DELAY_S - 1e-6
        return structs.replace(model, delay_s=round(delay_s, 2) if is_noticed else self._design.delay_s)

    def _turn_to_face(self, model: SelfModel, heading_rad: float) -> float:
        """The least turn that puts a working sensor at the front or the rear towards what is ahead at that heading."""
        bearings = [*self._design.bearings_rad.values()]
        working = [bearings[place] for place in Repair(model, self._design).working_places]
        best = max(abs(math.cos(each)) for each in working)
        turns_rad = (
            math.remainder(heading_rad - each, math.tau) for each in working if abs(math.cos(each)) > best - 0.2
        )
        return min(turns_rad, key=abs)

    def _way_ahead(self, model: SelfModel, steps: Floats, readings: Floats) -> int:
        """1 if readings rose in front as the robot meant to advance, -1 if they fell, and 0 if that is not clear."""
        repair, bearings = Repair(model, self._design), [*self._design.bearings_rad.values()]
        stepping = np.abs(steps) > 0.2 * np.abs(steps).max()
        levels = [repair.levels(row) for row in readings[stepping].tolist()]
        fronts = np.array([sum(level * math.cos(bearings[place]) for place, level in each.items()) for each in levels])
        if len(fronts) < 3 or fronts.std() < 0.03:
            return 0
        correlation = np.corrcoef(steps[stepping], fronts)[0, 1]
        return int(np.sign(correlation)) if abs(correlation) > 0.6 else 0

    def _seen_wiggles(self, model: SelfModel, ways: Sequence[Pair], leg_s: float, delays_s: Floats) -> Probe[Wiggles]:
        from_s = self._history.now_s
        for wheels in ways:
            yield from self._wiggle(model, wheels, leg_s)
        to_s = self._history.now_s
        yield from self._settle(model, delays_s[-1])
        return fit_wiggles(self._history, from_s, to_s, model, delays_s)

    def _settle(self, model: SelfModel, most_s: float) -> Probe[None]:
        """Stand until the readings do."""
        history, until_s = self._history, self._history.now_s + most_s
        yield from self._hold(STILL, min(max(_SETTLED_S, model.delay_s), most_s + model.lag_s))
        while (
            history.now_s < until_s
            and np.ptp([each.proximity for each in history.recent(_SETTLED_S + 0.01)], axis=0).max() > _SETTLED_CHANGE
        ):
            yield STILL

    def _turn(self, model: SelfModel, rates: Sequence[float]) -> Probe[RingFit]:
        from_s, (command, rad_s) = self._history.now_s, self._spin(model, 1)
        if rad_s * _LONGEST_TURN_S < math.pi:
            return RingFit(model.sensors)
        yield from self._hold(command, min(math.tau / rad_s, _LONGEST_TURN_S))
        yield from self._hold(STILL, model.delay_s)
        samples = self._history.since(from_s + model.delay_s + model.lag_s)
        if len(samples) < 8:
            return RingFit(model.sensors)
        times_s = np.array([each.t_s - model.delay_s for each in samples] + [self._history.now_s])
        travel = self._history.travel(times_s, model.lag_s)
        turned_rad = (
            (travel[:-1] - travel[-1]) @ np.transpose(model.motor_map) @ AS_MOTION[:, 1] * self._design.spin_rad_s
        )
        readings = np.array([each.proximity for each in samples])
        return fit_ring(turned_rad, readings, self._design.bearings_rad, model, rates)

    def _spin(self, model: SelfModel, sign: float) -> tuple[Pair, float]:
        """A command that turns it on the spot, slowly enough for its sensors to follow; and how fast that is."""
        repair = Repair(model, self._design)
        command = repair.command_for((-sign, sign), self._speed)
        rad_s = abs(repair.motion(command)[1]) * self._design.spin_rad_s
        share = min(math.tau / _SHORTEST_TURN_S / rad_s, 1.0)
        return (share * command[0], share * command[1]), share * rad_s

    def _wiggle(self, model: SelfModel, wheels: Pair, leg_s: float = _WIGGLE_S) -> Probe[None]:
        """To either side and back, so that it ends where it began however the motors are wired."""
        size = min(self._speed, math.tau / _SHORTEST_TURN_S / self._design.spin_rad_s * 1.5)
        left, right = Repair(model, self._design).command_for(wheels, size)
        for sign in (-1, 1, 1, -1):
            yield from self._hold((sign * left, sign * right), leg_s)

    def _hold(self, command: Pair, seconds: float) -> Probe[None]:
        until_s = self._history.now_s + seconds - 1e-6
        while self._history.now_s < until_s:
            yield command

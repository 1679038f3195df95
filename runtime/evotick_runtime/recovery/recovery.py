"""Decide when a robot tests itself, and keep what it finds."""

from collections.abc import Mapping

import numpy as np

from evotick_runtime.recovery.alarms import Alarm, Alarms
from evotick_runtime.recovery.encoders import EncoderWatch, is_even
from evotick_runtime.recovery.foresight import Foresight
from evotick_runtime.recovery.gain import WINDOW_S, with_fitted_gain, without_overflow
from evotick_runtime.recovery.history import History, Pair, Sample
from evotick_runtime.recovery.probes import STILL, Probe, Probes, with_encoder_map, with_one_motor_reversed
from evotick_runtime.recovery.repair import Repair
from evotick_runtime.recovery.self_model import Design, SelfModel, is_invertible
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

_SAMPLE_S, _LONGEST_STEP_S = 0.05, 0.45
"""At higher rates some ticks are passed over. At lower ones it cannot probe, as one step would take it off the spot."""
_LEAST_SPEED = 0.1
_GUESS_S, _GUESS_PROVED = 14.0, 0.3
_FIRST_REST_S, _GAIN_EVERY_S = 5.0, 4.0


class Recovery:
    """On each tick call `sensed`, show the controller the result, and pass its answer through `driven`."""

    def __init__(self, design: Design, model: SelfModel | None = None) -> None:
        self._design, self._names = design, list(design.bearings_rad)
        self._alarms, self._peak_speed = Alarms(design.crossing_s), 0.0
        self._has_encoders = self._doubts_encoders = self._may_be_misled = False
        self._motors_due_s = self._gain_due_s = self._guess_until_s = 0.0
        self._motor_rest_s = _FIRST_REST_S
        self._believe(model or SelfModel.of(design))
        self.interrupt()

    @property
    def is_probing(self) -> bool:
        return self._probe is not None

    def diagnosis(self) -> list[str]:
        """What it has concluded, in words."""
        return self.model.diagnosis(self._design, self._has_encoders)

    def interrupt(self) -> None:
        """The robot has missed some commands, so what it was measuring is void."""
        self._history, self._sent, self._is_sampled = History(), STILL, False
        self._probe: Probe[None] | None = None
        self._watch_afresh()

    def sensed(self, values: Mapping[str, float], t_s: float, obeyed: float = 1.0) -> dict[str, float]:
        """Return the channels that need mending, mended. The last command held for this share of the time since."""
        proximity, samples = [values.get(name, 0.0) for name in self._names], self._history.samples
        self._has_encoders = all(name in values for name in WHEEL_SPEED_NAMES)
        step_s = t_s - samples[-1].t_s if samples else _SAMPLE_S
        self._is_sampled = step_s > _SAMPLE_S - 1e-6
        if self._is_sampled:
            encoders = (values[WHEEL_SPEED_NAMES[0]], values[WHEEL_SPEED_NAMES[1]]) if self._has_encoders else None
            samples.append(Sample(t_s, proximity, encoders, (obeyed * self._sent[0], obeyed * self._sent[1]), step_s))
        if not self._repair.changes_readings:
            return {}
        return dict(zip(self._names, self._repair.readings(proximity, self._history), strict=True))

    def driven(self, left: float, right: float) -> Pair:
        """Return what to send. A controller that asks for a full stop gets one, even in the middle of a probe."""
        left, right = min(max(left, -1.0), 1.0), min(max(right, -1.0), 1.0)
        self._peak_speed = max(self._peak_speed, abs(left), abs(right))
        if left == right == 0:
            self._probe = None
            self._alarms.reset()
        elif self._is_sampled and self._peak_speed >= _LEAST_SPEED:
            self._probe = self._probe or self._probe_if_due()
            if self._probe and (command := next(self._probe, None)):
                self._sent = command
            else:
                self._probe = None
        if not self._probe:
            self._sent = self._repair.command(left, right)
        return self._sent

    def _believe(self, model: SelfModel, guess: SelfModel | None = None) -> None:
        """It drives by a guess, if there is one, but neither says nor stores it."""
        self.model, self._guess, self._repair = model, guess, Repair(guess or model, self._design)

    def _watch_afresh(self) -> None:
        self._encoder_watch = EncoderWatch()
        self._foresight = Foresight(self._design)
        self._alarms.reset()

    @property
    def _knows_motors(self) -> bool:
        return self._has_encoders and is_invertible(self.model.encoder_map) and not self._doubts_encoders

    def _probe_if_due(self) -> Probe[None] | None:
        if self._history.samples[-1].step_s > _LONGEST_STEP_S:
            return None
        probe = self._check_encoders() if self._has_encoders else None
        return probe or (self._check_progress() if self._names else None)

    def _check_encoders(self) -> Probe[None] | None:
        history, model = self._history, self.model
        is_surprised = self._encoder_watch.is_surprised(history, model, self._peak_speed)
        trimmed = self._encoder_watch.trimmed(model.encoder_map, self._design.motor_map)
        if trimmed != model.encoder_map and self._knows_motors:
            if is_even(model.encoder_map):  # Only a probe can tell a weak wheel from a stuck encoder.
                is_surprised = True
            else:
                self._believe(with_encoder_map(model, trimmed))
        return self._test_motors() if is_surprised and history.now_s >= self._motors_due_s else None

    def _check_progress(self) -> Probe[None] | None:
        history, latest = self._history, self._history.samples[-1]
        model = self._control_gain()
        levels = self._repair.levels(latest.proximity)
        forward, leftward = self._repair.motion(history.at(model.delay_s).command)
        self._foresight.update(history, model, self._repair)
        self._alarms.note_foresight(*self._foresight.errors(), self._knows_motors)
        self._may_be_misled &= not self._alarms.seems_sound
        fastest = self._peak_speed * self._repair.top_speed
        alarm = self._alarms.raised(list(levels.values()), forward / fastest, leftward / fastest, latest.step_s)
        if self._guess:
            return self._follow_guess(bool(alarm) or max(levels.values(), default=0) > _GUESS_PROVED)
        if alarm is Alarm.BLIND:
            self._guess_at_motors()
            return None
        return self._test_senses(alarm, self._knows_motors) if alarm else None

    def _control_gain(self) -> SelfModel:
        history = self._history
        model = without_overflow(self._design, history.samples[-1], self.model)
        if history.now_s >= max(self._gain_due_s, history.samples[0].t_s + WINDOW_S) and not self._guess:
            self._gain_due_s = history.now_s + _GAIN_EVERY_S
            model = with_fitted_gain(self._design, history, model)
        if model is not self.model:
            self._believe(model)
            self._watch_afresh()
        return model

    def _guess_at_motors(self) -> None:
        """It may be spinning in the open. With nothing in view no test can tell, so it tries driving as if it were."""
        if not self._knows_motors or self._may_be_misled:
            self._may_be_misled = False
            self._guess_until_s = self._history.now_s + _GUESS_S
            self._believe(self.model, with_one_motor_reversed(self.model))
        self._alarms.reset()

    def _follow_guess(self, can_be_tested: bool) -> Probe[None] | None:
        if can_be_tested:
            return self._test_senses(Alarm.BLIND, False)
        if self._history.now_s > self._guess_until_s:
            self._believe(self.model)
            self._alarms.was_false(Alarm.BLIND)
            self._alarms.reset()
        return None

    def _test_motors(self) -> Probe[None]:
        before = self.diagnosis()
        found = yield from Probes(self._design, self._history, self._peak_speed).motors(self.model)
        self._believe(found or self.model)
        self._doubts_encoders, is_news = found is None, self.diagnosis() != before
        # An encoder that is wired backwards looks just like a motor that is, until something comes into view.
        self._may_be_misled = is_news and bool((np.sign(self.model.motor_map) != np.sign(self._design.motor_map)).any())
        self._motor_rest_s = _FIRST_REST_S if is_news else 2 * self._motor_rest_s
        self._motors_due_s = self._history.now_s + self._motor_rest_s * (not is_news)
        self._watch_afresh()

    def _test_senses(self, alarm: Alarm, knows_motors: bool) -> Probe[None]:
        probes, before = Probes(self._design, self._history, self._peak_speed), self.diagnosis()
        test = probes.sensors if knows_motors else probes.both
        found = yield from test(self._guess or self.model)
        found = found if found and probes.bears_out(found, self.model) else None
        self._believe(with_fitted_gain(self._design, self._history, found or self.model, probes.began_s))
        self._doubts_encoders = self._doubts_encoders or (self._may_be_misled and not found)
        if self.diagnosis() == before:
            self._alarms.was_false(alarm)
        self._watch_afresh()

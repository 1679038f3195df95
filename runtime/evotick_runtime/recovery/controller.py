"""Recovery in the tick loop."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import isawaitable

from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Clock, Command, Controller, Observation, Reading, WrappedController
from evotick_runtime.logs import log
from evotick_runtime.recovery.recovery import Recovery
from evotick_runtime.recovery.self_model import Design, SelfModel
from evotick_runtime.safety import within_limits
from evotick_runtime.wheeled import WHEEL_CHANNELS, WHEEL_NAMES

_LONGEST_GAP_S = 1.0


class Recovering(WrappedController):
    """Its probes are commands like any other, so the loop's safety rules hold for them."""

    def __init__(self, controller: Controller, design: Design, model: SelfModel | None = None) -> None:
        super().__init__(controller)
        named = [name for pair in model.sensors.items() for name in (pair[0], pair[1].reads_for)] if model else []
        if unknown := [name for name in named if name not in design.bearings_rad]:
            raise InputError(f"the learned state is for a robot with {unknown[0]!r}; give this one a state of its own")
        self._design, self._first_model = design, model
        self._last_s = 0.0
        self._begin()

    @property
    def model(self) -> SelfModel:
        return self._recovery.model

    def diagnosis(self) -> Sequence[str]:
        return self._diagnosis

    async def start(self, clock: Clock, period_s: float) -> None:
        importlib.import_module("scipy.optimize")  # It takes longer than a tick.
        self._begin()
        await super().start(clock, period_s)

    async def act(self, observation: Observation) -> Command:
        gap_s, self._last_s = observation.t_s - self._last_s, observation.t_s
        if gap_s > observation.dt_s + _LONGEST_GAP_S:
            self._recovery.interrupt()
        # On the ticks that it was not shown, the robot was told to stop.
        mended = self._recovery.sensed(observation, observation.t_s, observation.dt_s / max(gap_s, observation.dt_s))
        readings = {name: Reading(value, observation.now_s) for name, value in mended.items()}
        answer = self._controller.act(replace(observation, readings={**observation.readings, **readings}))
        command = await answer if isawaitable(answer) else answer
        is_mapping = isinstance(command, Mapping)
        wheels = within_limits(
            {name: command[name] for name in WHEEL_NAMES if name in command} if is_mapping else command, WHEEL_CHANNELS
        )
        sent = self._recovery.driven(*wheels.values())
        self._report()
        return {**command, **dict(zip(WHEEL_NAMES, sent, strict=True))}

    def inspect(self) -> Mapping[str, float]:
        return {**super().inspect(), "probing": float(self._recovery.is_probing)}

    def _begin(self) -> None:
        self._recovery, self._last_s = Recovery(self._design, self._first_model), 0.0
        self._reported: SelfModel | None = None
        self._diagnosis: Sequence[str] = ()

    def _report(self) -> None:
        if self._reported is self.model:
            return
        before, self._reported, self._diagnosis = self._diagnosis, self.model, tuple(self._recovery.diagnosis())
        if self._diagnosis != before:
            log.warning("; ".join(self._diagnosis) or "it finds no fault now", t_s=round(self._last_s, 3))

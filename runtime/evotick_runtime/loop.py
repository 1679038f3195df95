"""The tick loop: start everything, tick on absolute deadlines, and stop the body on every way out."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from evotick_runtime.clocks import RealClock, Schedule, check_schedule
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import (
    STOP_TIMEOUT_S,
    Body,
    Clock,
    ControlFunction,
    Controller,
    Observer,
    RunInfo,
    Tick,
    as_controller,
)
from evotick_runtime.logs import log
from evotick_runtime.process.priority import realtime_priority
from evotick_runtime.process.signals import ENDING_SIGNALS, catching_signals
from evotick_runtime.process.stopping import StopRequest, attempt, despite_cancellation, raise_problems
from evotick_runtime.safety import Limits, check_channels
from evotick_runtime.summary import Summary
from evotick_runtime.ticker import Ticker

# Ctrl-Z ends a run too: a suspended process could not stop anything.
_SIGNALS = (*ENDING_SIGNALS, "SIGTSTP")
# A body gets to report its own failure, which says more than ours.
_STEP_TIMEOUT_S = STOP_TIMEOUT_S + 0.5
_OBSERVER_TIMEOUT_S = 30.0


async def run_loop(
    body: Body,
    controller: Controller | ControlFunction,
    *,
    rate_hz: float,
    clock: Clock | None = None,
    ticks: int | None = None,
    seconds: float | None = None,
    observers: Sequence[Observer] = (),
    scene: Mapping[str, Any] | None = None,
    limits: Limits | None = None,
    stop: StopRequest | None = None,
    realtime: bool = False,
    inspect: Callable[[], Mapping[str, float]] | None = None,
    diagnosis: Callable[[], Sequence[str]] | None = None,
) -> Summary:
    """Run until `ticks` are done, `seconds` have passed or a stop is requested.

    The body is stopped before this returns or raises. The first error is the one raised, with any
    failures of the clean-up as its notes. `inspect` adds values from elsewhere to `Tick.inner`,
    and `diagnosis` fills the field of that name.
    """
    check_schedule(rate_hz, seconds, ticks)
    run = _Run(
        body,
        as_controller(controller),
        clock or RealClock(),
        limits or Limits(),
        stop or StopRequest(),
        Summary(rate_hz),
        inspect,
        diagnosis,
    )
    with catching_signals(run.stop.request, names=_SIGNALS) as listener:
        try:
            async with run.stop.interrupting():
                await run.start(observers, scene or {})
                with realtime_priority() if realtime else nullcontext():
                    await run.keep_ticking(ticks, seconds)
        except BaseException as error:
            await run.shut_down(error)
            raise
        await run.shut_down(None)
    listener.raise_if_caught()
    return run.summary


@dataclass
class _Run:
    body: Body
    controller: Controller
    clock: Clock
    limits: Limits
    stop: StopRequest
    summary: Summary
    inspect: Callable[[], Mapping[str, float]] | None
    diagnosis: Callable[[], Sequence[str]] | None
    observers: list[Observer] = field(default_factory=list)
    body_started: bool = False
    has_fault: bool = False

    def __post_init__(self) -> None:
        self.period_s = 1 / self.summary.rate_hz
        self.ticker = Ticker(self.body, self.controller, self.clock, self.period_s, self.limits)

    async def start(self, observers: Sequence[Observer], scene: Mapping[str, Any]) -> None:
        # The controller goes first, because compiling it would hold up the body's handshake.
        await self.controller.start(self.clock, self.period_s)
        await self.body.start(self.clock, self.period_s)
        check_channels(self.body.senses, self.body.commands)
        self.body_started = True
        info = RunInfo(self.body.senses, self.body.commands, self.summary.rate_hz, scene)
        for observer in observers:
            await observer.start(info, self.stop.request)
            self.observers.append(observer)
        self.ticker.start()

    async def keep_ticking(self, ticks: int | None, seconds: float | None) -> None:
        log.info("running", rate_hz=self.summary.rate_hz)
        # One wait before the first tick, so that it starts as punctually as the rest.
        schedule = Schedule(self.clock.now_s() + self._lead_s(), self.summary.rate_hz, seconds)
        await self.clock.sleep_until(schedule.due_s)
        while not (schedule.finished or self.summary.ticks == ticks or self.stop.reason):
            self._publish(await self.ticker.tick(schedule))
            schedule.advance(self.clock.now_s())
            self.summary.skipped += schedule.skipped
            await self.clock.sleep_until(schedule.due_s)

    def _lead_s(self) -> float:
        return 0.005 if isinstance(self.clock, RealClock) else 0.0

    def _publish(self, tick: Tick) -> None:
        if self.inspect is not None:
            tick = replace(tick, inner={**self.inspect(), **tick.inner})
        if self.diagnosis is not None and (diagnosis := self.diagnosis()):
            tick = replace(tick, diagnosis=diagnosis)
        self.summary.add(tick)
        for observer in self.observers:
            observer.observe(tick)
        self._follow_fault(tick)

    def _follow_fault(self, tick: Tick) -> None:
        t_s, had_fault, self.has_fault = round(tick.observation.t_s, 3), self.has_fault, tick.fault is not None
        if self.has_fault and self.ticker.outage.is_too_long():
            raise DeviceError(f"gave up after {self.limits.give_up_s:g} s of faults: {tick.fault}")
        if self.has_fault and not had_fault:
            log.warning("sending the safe command", t_s=t_s, cause=tick.fault)
        elif had_fault and not self.has_fault:
            log.warning("recovered", t_s=t_s)

    async def shut_down(self, error: BaseException | None) -> None:
        self.summary.ending = _describe(error) if error else self.stop.reason or "finished"
        problems: list[str] = []
        try:
            await despite_cancellation(self._stop_and_close(problems))
        except asyncio.CancelledError:
            if error is None and not problems:
                raise
        if error is None:
            raise_problems(problems)
            return
        for problem in problems:
            error.add_note(problem)
            if not isinstance(error, Exception):  # Nobody reads the notes on an interrupt.
                log.error(problem)

    async def _stop_and_close(self, problems: list[str]) -> None:
        try:
            if self.body_started:
                problems += await attempt("stop the body", self.body.stop(), _STEP_TIMEOUT_S)
        finally:
            self.ticker.close()
        problems += await attempt("close the body", self.body.close(), _STEP_TIMEOUT_S)
        problems += await attempt("close the controller", self.controller.close(), _STEP_TIMEOUT_S)
        for observer in self.observers:
            closing = observer.close(self.summary.ending)
            problems += await attempt(f"close {type(observer).__name__}", closing, _OBSERVER_TIMEOUT_S)


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if isinstance(error, Exception) else "interrupted"

"""One tick: sense, act, drive, with the safe command in place of anything that cannot be trusted."""

import asyncio
import math
from collections.abc import Awaitable, Mapping
from inspect import isawaitable
from typing import TypeVar

from evotick_runtime.clocks import Schedule, VirtualClock
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Body, Clock, Command, Controller, Observation, Reading, Tick
from evotick_runtime.safety import (
    BadCommand,
    Limits,
    Outage,
    Watchdog,
    check_reading,
    hold_s,
    stale_channels,
    within_limits,
)

Result = TypeVar("Result")

# Virtual time stands still during a call, so its deadline only has to catch a hang.
_VIRTUAL_CALL_S = 30.0
_ANY_NUMBER = (-math.inf, math.inf)


class Ticker:
    """A `DeviceError` or a missed deadline is a fault of one tick. Any other error is raised."""

    def __init__(self, body: Body, controller: Controller, clock: Clock, period_s: float, limits: Limits) -> None:
        self._body = body
        self._controller = controller
        self._clock = clock
        self._hold_s = hold_s(period_s)
        self._is_virtual = isinstance(clock, VirtualClock)
        self._call_s = limits.call_s or (_VIRTUAL_CALL_S if self._is_virtual else period_s + 0.2)
        self._max_age_s = limits.max_age_s or self._hold_s
        self._watchdog = Watchdog(body.halt, self._hold_s)
        self.outage = Outage(clock, period_s, limits.give_up_s)
        self._readings: Mapping[str, Reading] = {}

    def start(self) -> None:
        self._ranges = {channel.name: (channel.low, channel.high) for channel in self._body.senses}
        if not self._is_virtual:
            self._watchdog.start()

    def close(self) -> None:
        self._watchdog.close()

    async def tick(self, schedule: Schedule) -> Tick:
        began_s = self._clock.now_s()
        self.outage.begin_tick()
        fault = await self._sense()
        observation = Observation(self._readings, self._clock.now_s(), schedule.t_s, schedule.dt_s)
        stale = stale_channels(self._body.senses, observation, self._max_age_s)
        if stale and not fault:
            fault = f"no fresh reading of {', '.join(stale)}"
        acted = fault is None
        command, fault = await self._obey(observation) if acted else (None, fault)
        if command is None:
            command = await self._fall_back()
        return Tick(
            index=schedule.index,
            observation=observation,
            command=command,
            lateness_s=began_s - schedule.due_s,
            latency_s=self._clock.now_s() - began_s,
            skipped=schedule.skipped,
            stale=stale,
            fault=fault,
            acted=acted,
            inner={**self._body.inspect(), **self._controller.inspect()},
            jpeg=self._body.take_jpeg(),
        )

    async def _sense(self) -> str | None:
        """Update the readings and return the fault, if any. Earlier readings stay, and show their age."""
        try:
            sensed = await self._in_time("the body's senses", self._body.sense())
        except DeviceError as error:
            return str(error)
        readings, fault = dict(self._readings), None
        for name, reading in sensed.items():
            try:
                check_reading(name, reading.value, *self._ranges.get(name, _ANY_NUMBER))
            except DeviceError as error:
                fault = fault or str(error)
            else:
                readings[name] = reading
        self._readings = readings
        return fault

    async def _obey(self, observation: Observation) -> tuple[Command | None, str | None]:
        """Send the controller's command and return it, or else return the fault."""
        try:
            answer = self._controller.act(observation)
            if isawaitable(answer):
                answer = await self._in_time("the controller", answer)
            command = within_limits(answer, self._body.commands)
            is_stale = self._clock.now_s() - observation.now_s > self._max_age_s
            if self._watchdog.take_trip() or is_stale or self.outage.is_too_long():
                return None, "the loop was blocked, by the controller, by another task or by the computer's sleep"
            sent_s = self.outage.now_s()  # Before, as the call itself may block.
            await self._drive(command)
            self.outage.note_obeyed(sent_s)
        except (DeviceError, BadCommand) as error:
            return None, str(error)
        return command, None

    async def _fall_back(self) -> Command:
        command = {channel.name: channel.safe for channel in self._body.commands}
        self._watchdog.take_trip()
        try:
            await self._drive(command)
        except DeviceError:
            return command  # The tick already has a fault, and the next one tries again.
        self._watchdog.rest()
        return command

    async def _drive(self, command: Command) -> None:
        self._watchdog.renew()  # Before, as a call may take effect and then block.
        try:
            await self._in_time("the body's drive", self._body.drive(command))
        except DeviceError:
            self._watchdog.renew()  # The link is at fault, and the loop is alive to deal with it.
            raise

    async def _in_time(self, what: str, call: Awaitable[Result]) -> Result:
        try:
            async with asyncio.timeout(self._call_s):
                return await call
        except TimeoutError:
            raise DeviceError(f"no answer from {what} within {self._call_s:.3g} s") from None

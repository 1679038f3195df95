"""What every robot's emulator does: keep a body moving as its firmware says, and serve the firmware."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlencode

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.transport.serving import Responder, serve_pty, serve_tcp
from evotick_runtime.clocks import RealClock, Schedule, VirtualClock
from evotick_runtime.interfaces import Body
from evotick_runtime.process.stopping import cancel_all
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES, direction_of

REAL_TIME_STEP_S = 0.01
_MAX_STEPS_AT_ONCE = 50


class EmulatedBody:
    """It moves in real time, or with `lockstep_s`, by one step of that length for each drive command.

    `speeds_at` is given the seconds since the start, and returns the firmware's two drive values.
    """

    def __init__(
        self, body: Body, full_drive: int, lockstep_s: float | None, speeds_at: Callable[[float], tuple[float, float]]
    ) -> None:
        self._body, self.full_drive, self._speeds_at = body, full_drive, speeds_at
        self.in_lockstep, self._step_s = bool(lockstep_s), lockstep_s or REAL_TIME_STEP_S
        self._clock = VirtualClock() if lockstep_s else RealClock(spin_s=0.0)
        self._zero_s = self._clock.now_s()

    def now_s(self) -> float:
        return self._clock.now_s() - self._zero_s

    async def levels(self) -> dict[str, float]:
        return {name: reading.value for name, reading in (await self._body.sense()).items()}

    async def commanded(self) -> None:
        """Call after each drive command."""
        if isinstance(self._clock, VirtualClock):
            await self._step()
            self._clock.advance(self._step_s)

    @asynccontextmanager
    async def moving(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._body.close)
            await self._body.start(self._clock, self._step_s)
            if not self.in_lockstep:
                stack.push_async_callback(cancel_all, asyncio.create_task(self._keep_moving()))
            yield

    @asynccontextmanager
    async def served(
        self,
        new_responder: Callable[[], Responder],
        emulation: Emulation,
        options: Mapping[str, object],
        repeat_s: float | None = None,
    ) -> AsyncIterator[str]:
        """Yield the URL for a driver, with these options. `repeat_s` is as `serve_tcp` takes it."""
        injector, port = emulation.injector, emulation.port
        link = (
            serve_pty(new_responder, injector)
            if emulation.serial
            else serve_tcp(new_responder, injector, port, repeat_s)
        )
        async with self.moving(), link as url:
            yield with_options(url, options)

    async def _keep_moving(self) -> None:
        schedule = Schedule(self._clock.now_s(), 1 / self._step_s)
        while True:
            # Unlike a control loop, a world makes up for missed steps, or it would slow under load.
            for _ in range(min(1 + schedule.skipped, _MAX_STEPS_AT_ONCE)):
                await self._step()
            schedule.advance(self._clock.now_s())
            await self._clock.sleep_until(schedule.due_s)

    async def _step(self) -> None:
        shares = (min(max(speed / self.full_drive, -1.0), 1.0) for speed in self._speeds_at(self.now_s()))
        await self._body.drive(dict(zip(WHEEL_NAMES, shares, strict=True)))


def with_options(url: str, options: Mapping[str, object]) -> str:
    return f"{url}?{urlencode(options, safe=':,')}" if options else url


def sensor_levels(levels: Mapping[str, float], angles_deg: Mapping[str, float]) -> list[float]:
    """Each sensor reads the body's channel of its own name, or else the common one that it feeds."""
    return [levels.get(name, levels.get(IR_NAMES[direction_of(angle)], 0.0)) for name, angle in angles_deg.items()]

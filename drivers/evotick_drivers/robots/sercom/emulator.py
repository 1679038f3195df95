"""Serve any wheeled `Body` behind a robot's firmware."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom.models import DEFAULT_MODEL, MODELS, with_sensors
from evotick_drivers.transport.faults import FaultInjector
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import Responder, serve_pty, serve_tcp
from evotick_runtime.clocks import RealClock, Schedule, VirtualClock
from evotick_runtime.interfaces import Body
from evotick_runtime.process.stopping import cancel_all

REAL_TIME_STEP_S = 0.01
_MAX_STEPS_AT_ONCE = 50


class RobotEmulator:
    """Runs in real time, or with `lockstep_s`, takes one step of that length for each drive command."""

    def __init__(
        self,
        body: Body,
        model: RobotModel | str = DEFAULT_MODEL,
        lockstep_s: float | None = None,
        top_speed_cm_s: float | None = None,
        sensors: str | None = None,
    ) -> None:
        """`sensors` is as in a URL, for a body whose own sensors are not the model's."""
        self._body = body
        self._model = with_sensors(MODELS[model] if isinstance(model, str) else model, sensors)
        self._sensors = sensors
        self._full_drive = self._model.drive_for(top_speed_cm_s)
        self._step_s = lockstep_s or REAL_TIME_STEP_S
        self._clock = VirtualClock() if lockstep_s else RealClock(spin_s=0.0)
        self._zero_s = self._clock.now_s()
        self.firmware = self._model.firmware(self._model)

    @asynccontextmanager
    async def serve(
        self, injector: FaultInjector | None = None, *, serial: bool = False, port: int = 0
    ) -> AsyncIterator[str]:
        """Yield the URL for a driver."""
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._body.close)
            await self._body.start(self._clock, self._step_s)
            if isinstance(self._clock, RealClock):
                stack.push_async_callback(cancel_all, asyncio.create_task(self._keep_moving()))
            new_responder = self._new_responder
            url = await stack.enter_async_context(
                serve_pty(new_responder, injector) if serial else serve_tcp(new_responder, injector, port)
            )
            options = [f"model={self._model.name}"] * (self._model.name != DEFAULT_MODEL)
            options += [f"full_drive={self._full_drive}"] * (self._full_drive != self._model.full_drive)
            options += [f"sensors={self._sensors}"] * bool(self._sensors)
            yield f"{url}?{'&'.join(options)}" if options else url

    def _new_responder(self) -> Responder:
        splitter = LineSplitter(self.firmware.max_request_bytes)

        async def respond(chunk: bytes) -> list[bytes]:
            lines = splitter.feed(chunk)
            if lines and self.firmware.drops_input_while_busy:
                del lines[1:]
                splitter.clear()
            return [await self._handle(line) for line in lines]

        return respond

    async def _handle(self, line: bytes | None) -> bytes:
        self.firmware.levels = {name: reading.value for name, reading in (await self._body.sense()).items()}
        self._catch_up()
        drive_commands = self.firmware.drive_commands
        reply = self.firmware.handle(line)
        if isinstance(self._clock, VirtualClock) and self.firmware.drive_commands > drive_commands:
            await self._step()
            self._clock.advance(self._step_s)
        return reply

    async def _keep_moving(self) -> None:
        schedule = Schedule(self._clock.now_s(), 1 / self._step_s)
        while True:
            self._catch_up()
            # Unlike a control loop, a world makes up for missed steps, or it would slow under load.
            for _ in range(min(1 + schedule.skipped, _MAX_STEPS_AT_ONCE)):
                await self._step()
            schedule.advance(self._clock.now_s())
            await self._clock.sleep_until(schedule.due_s)

    def _catch_up(self) -> None:
        self.firmware.advance(self._clock.now_s() - self._zero_s)

    async def _step(self) -> None:
        left, right = (min(max(speed / self._full_drive, -1.0), 1.0) for speed in self.firmware.speeds)
        await self._body.drive({"left": left, "right": right})

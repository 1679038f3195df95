"""Serve any wheeled `Body` behind a robot's firmware."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.emulated_body import EmulatedBody
from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom.models import DEFAULT_MODEL, MODELS, with_sensors
from evotick_drivers.transport.faults import FaultInjector
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import Responder
from evotick_runtime.interfaces import Body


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
        model = with_sensors(MODELS[model] if isinstance(model, str) else model, sensors)
        self.firmware = model.firmware(model)
        self.firmware.full_drive = full_drive = model.scale.for_speed(top_speed_cm_s)
        self._body = EmulatedBody(body, full_drive, lockstep_s, self._speeds_at)
        self._options = {"model": model.name} if model.name != DEFAULT_MODEL else dict[str, object]()
        self._options |= model.scale.options(full_drive) | ({"sensors": sensors} if sensors else {})

    def serve(
        self, injector: FaultInjector | None = None, *, serial: bool = False, port: int = 0
    ) -> AbstractAsyncContextManager[str]:
        """Yield the URL for a driver."""
        return self._body.served(self._new_responder, Emulation(injector, serial=serial, port=port), self._options)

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
        self.firmware.levels = await self._body.levels()
        self.firmware.advance(self._body.now_s())
        drive_commands = self.firmware.drive_commands
        reply = self.firmware.handle(line)
        if self.firmware.drive_commands > drive_commands:
            await self._body.commanded()
        return reply

    def _speeds_at(self, now_s: float) -> tuple[int, int]:
        self.firmware.advance(now_s)
        return self.firmware.speeds

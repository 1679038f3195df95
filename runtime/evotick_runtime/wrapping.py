"""A body that passes everything on to another. Subclasses change what they need to."""

from collections.abc import Mapping

from evotick_runtime.seam import Body, Clock, Command, Reading


class WrappedBody(Body):
    def __init__(self, body: Body) -> None:
        self._body = body
        self.senses, self.commands = body.senses, body.commands

    async def start(self, clock: Clock, period_s: float) -> None:
        await self._body.start(clock, period_s)

    async def sense(self) -> Mapping[str, Reading]:
        return await self._body.sense()

    async def drive(self, command: Command) -> None:
        await self._body.drive(command)

    async def stop(self) -> None:
        await self._body.stop()

    def halt(self) -> None:
        self._body.halt()

    async def close(self) -> None:
        await self._body.close()

    def inspect(self) -> Mapping[str, float]:
        return self._body.inspect()

    def take_jpeg(self) -> bytes | None:
        return self._body.take_jpeg()

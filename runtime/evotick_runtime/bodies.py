"""Bodies that are made of other bodies."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping
from itertools import chain
from typing import TypeVar

from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import STOP_TIMEOUT_S, Body, Clock, Command, Reading
from evotick_runtime.process.stopping import attempt, raise_problems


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


Result = TypeVar("Result")


class CombinedBody(Body):
    """Calls all its parts at once, so a tick waits for the slowest and not for the sum."""

    def __init__(self, *parts: Body) -> None:
        self._parts = parts
        self._driven = [part for part in parts if part.commands]
        self.senses = [channel for part in parts for channel in part.senses]
        self.commands = [channel for part in parts for channel in part.commands]

    async def start(self, clock: Clock, period_s: float) -> None:
        await _all_of(part.start(clock, period_s) for part in self._parts)

    async def sense(self) -> Mapping[str, Reading]:
        sensed = await _all_of(part.sense() for part in self._parts)
        return {name: reading for readings in sensed for name, reading in readings.items()}

    async def drive(self, command: Command) -> None:
        await _all_of(
            part.drive({channel.name: command[channel.name] for channel in part.commands}) for part in self._driven
        )

    async def stop(self) -> None:
        await _attempt_each("stop", self._driven)

    async def close(self) -> None:
        await _attempt_each("close", self._parts)

    def halt(self) -> None:
        async def halt_all() -> None:
            await _all_of(asyncio.to_thread(part.halt) for part in self._driven)

        asyncio.run(halt_all())

    def inspect(self) -> Mapping[str, float]:
        return {name: value for part in self._parts for name, value in part.inspect().items()}

    def take_jpeg(self) -> bytes | None:
        return next(filter(None, (part.take_jpeg() for part in self._parts)), None)


async def _all_of(calls: Iterable[Awaitable[Result]]) -> list[Result]:
    """Let every call finish, whatever becomes of the others. One error names each failed device."""
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not isinstance(outcome, DeviceError):
            raise outcome
    raise_problems([str(outcome) for outcome in outcomes if isinstance(outcome, DeviceError)])
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]


async def _attempt_each(method: str, parts: Iterable[Body]) -> None:
    attempts = (attempt(f"{method} {type(part).__name__}", getattr(part, method)(), STOP_TIMEOUT_S) for part in parts)
    raise_problems(list(chain.from_iterable(await asyncio.gather(*attempts))))

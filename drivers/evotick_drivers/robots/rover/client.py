"""A home-made rover as a body."""

import asyncio
from collections.abc import Mapping
from itertools import cycle

from evotick_drivers.robots.drive_scale import drive_values
from evotick_drivers.robots.driver import Needs, RobotBody
from evotick_drivers.robots.rover import protocol
from evotick_drivers.robots.rover.protocol import Identity, sentence
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import first_answer
from evotick_drivers.transport.handshake import Handshake
from evotick_drivers.transport.link import Link
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Channel, Clock, Command, Reading
from evotick_runtime.safety import hold_s
from evotick_runtime.wheeled import (
    IR_NAMES,
    WHEEL_CHANNELS,
    WHEEL_SPEED_CHANNELS,
    WHEEL_SPEED_NAMES,
    common_levels,
    levels,
)

_TIMEOUT_S = 0.2
_BOOT_S = 5.0
"""Opening its serial port restarts an Arduino."""
_TIMER_SLACK_S = 0.05


class Rover(RobotBody):
    """It describes its own sensors. Until it has, they are taken to be the ones that are needed."""

    commands = WHEEL_CHANNELS
    stops_by_itself = True

    def __init__(self, address: Address, needs: Needs) -> None:
        self.full_drive: int = protocol.SCALE.chosen(address, None, protocol.NAME)
        self._link = Link(
            "robot", address, max_frame_bytes=protocol.MAX_REPLY_BYTES, timeout_s=_TIMEOUT_S, baud=protocol.BAUD
        )
        self._handshake, self._lock = Handshake(self._link, self._shake_hands), asyncio.Lock()
        self._serials, self._in_lockstep = cycle(range(protocol.SERIALS)), needs.in_lockstep
        self._needed = [name for name in needs.channels if name.startswith("ir_") or name in WHEEL_SPEED_NAMES]
        self._identity: Identity | None = None
        self.senses = _channels(self._needed)

    async def connect(self, clock: Clock) -> None:
        self._clock = clock
        await self._link.open()
        advice = "Check the baud rate, and that the board runs the sketch from `evotick firmware`."
        await first_answer(self.sense, advice, _BOOT_S)

    async def start(self, clock: Clock, period_s: float) -> None:
        self._hold_ms = protocol.MAX_HOLD_MS if self._in_lockstep else round(1e3 * (hold_s(period_s) - _TIMER_SLACK_S))
        if self._hold_ms > protocol.MAX_HOLD_MS:
            raise InputError(
                f"at {1 / period_s:g} Hz the robot's dead-man timer cannot cover a tick; use 0.1 Hz or more"
            )

    async def sense(self) -> Mapping[str, Reading]:
        await self._handshake.ensure()
        assert self._identity
        asked_s, sensed = self._clock.now_s(), self._identity.levels(await self._ask("N"))
        for name in sensed.keys() & {*WHEEL_SPEED_NAMES}:
            sensed[name] *= protocol.SCALE.most / self.full_drive
        sensed |= common_levels(sensed, self._identity.angles_deg)
        return {name: Reading(value, asked_s) for name, value in sensed.items()}

    async def drive(self, command: Command) -> None:
        self._handshake.check()
        await self._ask("A", *drive_values(command, self.full_drive), self._hold_ms)

    async def stop(self) -> None:
        await self._ask("A", 0, 0, 0)

    def halt(self) -> None:
        self._link.send_from_thread(sentence("A", protocol.SERIALS, 0, 0, 0))

    async def close(self) -> None:
        await self._handshake.close()
        await self._link.close()

    async def _shake_hands(self) -> None:
        identity = protocol.identity_of(await self._ask("I"))
        if self._identity not in (None, identity):
            raise InputError(f"{self._link.name} has other sensors than it had; another robot has taken its address")
        if lacking := [name for name in self._needed if name not in (*IR_NAMES, *identity.channels)]:
            raise InputError(f"{self._link.name} has no {lacking[0]}; it has {', '.join(identity.channels)}")
        self._identity, self.senses, self.shown_senses = identity, _channels(identity.channels), identity.channels

    async def _ask(self, letter: str, *values: int) -> list[str]:
        async with self._lock, self._link.call():
            self._link.send(sentence(letter, serial := next(self._serials), *values))
            while True:
                fields = protocol.fields_of(await self._link.receive()) or []
                if fields[:2] == [letter.lower(), str(serial)]:
                    return fields[2:]
                if fields[:1] == ["t"]:
                    raise InputError(f"{self._link.name} runs a champion by itself; give it a sketch that has none")


def _channels(names: list[str]) -> list[Channel]:
    proximity = dict.fromkeys(name for name in (*IR_NAMES, *names) if name not in WHEEL_SPEED_NAMES)
    return [*levels(proximity), *(each for each in WHEEL_SPEED_CHANNELS if each.name in names)]

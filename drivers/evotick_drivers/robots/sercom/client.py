"""A robot that speaks the one-letter protocol, as a body."""

from collections.abc import Collection, Mapping

from evotick_drivers.robots.driver import Needs, RobotBody
from evotick_drivers.robots.model import Query, RobotModel
from evotick_drivers.robots.sercom import protocol
from evotick_drivers.robots.sercom.identity import check_identity
from evotick_drivers.robots.sercom.protocol import WrongCount
from evotick_drivers.robots.sercom.session import Refused, Session
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import HANDSHAKE_S, keep_trying
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import Clock, Command, Reading
from evotick_runtime.wheeled import WHEEL_CHANNELS, WHEEL_NAMES, levels

_PROBE_S = 1.0


class SercomRobot(RobotBody):
    commands = WHEEL_CHANNELS

    def __init__(self, address: Address, model: RobotModel, needs: Needs) -> None:
        self.model, self._in_lockstep = model, needs.in_lockstep
        self._queries = [model.proximity, *_extra_queries(address, model, needs.channels)]
        self.full_drive: int = _full_drive(address, model, needs.top_speed_cm_s)
        self._session, self.shown_senses = Session(address, model), list(model.sensors)
        self._timer_steps: int | None = None
        self._identified_on: int | None = None
        names = [name for query in self._queries for name in self.model.channels_of(query)]
        self.senses = levels(dict.fromkeys(names))

    async def connect(self, clock: Clock) -> None:
        self._clock = clock
        await self._session.link.open()
        try:
            await keep_trying(self.sense, HANDSHAKE_S, final=(WrongCount,))
        except DeviceError as error:
            error.add_note("Check the baud rate, the robot's mode switches, and ?model= and ?with= in the URL.")
            raise

    async def start(self, clock: Clock, period_s: float) -> None:
        # Only now that its kind is known: to a Khepera, the timed drive's letter sets the motor gains.
        steps = protocol.timer_steps(period_s) if self.model.has_timed_drive and not self._in_lockstep else None
        self._timer_steps = steps if steps and await self._takes_timed_drive(steps) else None
        self.stops_by_itself = self._timer_steps is not None

    async def sense(self) -> Mapping[str, Reading]:
        asked_s = self._clock.now_s()
        own: dict[str, float] = {}
        for query in self._queries:
            reply = await self._session.ask(query.request)
            if query is self.model.proximity:
                await self._identify(reply)
            own |= protocol.parse_levels(query, reply)
        return {name: Reading(level, asked_s) for name, level in (self.model.pooled(own) | own).items()}

    async def drive(self, command: Command) -> None:
        left, right = (protocol.steps(command[name], self.full_drive) for name in WHEEL_NAMES)
        if left == right == 0:
            await self.stop()
            return
        request = f"D,{left},{right}" if self._timer_steps is None else f"A,{left},{right},{self._timer_steps}"
        protocol.check_acknowledged(request, await self._session.ask(request))

    async def stop(self) -> None:
        await self._session.stop_robot()

    def halt(self) -> None:
        self._session.halt_robot()

    async def close(self) -> None:
        await self._session.link.close()

    async def _identify(self, proximity_reply: bytes) -> None:
        """Once for each connection: while the link was down, another robot may have taken the address."""
        if self._identified_on != (connection := self._session.link.connections):
            await check_identity(self._session, self.model, proximity_reply)
            self._identified_on = connection

    async def _takes_timed_drive(self, timer_steps: int) -> bool:
        """A server between us and the robot may not pass the request on."""
        request = f"A,0,0,{timer_steps}"

        async def probe() -> None:
            protocol.check_acknowledged(request, await self._session.ask(request))

        try:
            await keep_trying(probe, _PROBE_S, final=(WrongCount, Refused))
        except DeviceError:
            return False
        return True


def _extra_queries(address: Address, model: RobotModel, needs: Collection[str]) -> list[Query]:
    names = list(filter(None, address.options.get("with", "").split(",")))
    if unknown := [name for name in names if name not in model.options]:
        raise InputError(f"a {model.name} has no {unknown[0]!r} for ?with=; it has {', '.join(model.options)}")
    return [
        query for name, query in model.options.items() if name in names or set(needs) & set(model.channels_of(query))
    ]


def _full_drive(address: Address, model: RobotModel, top_speed_cm_s: float | None) -> int:
    full_drive = address.number("full_drive", model.drive_for(top_speed_cm_s))
    if full_drive % 1 or full_drive > model.max_drive:
        raise InputError(f"full_drive for a {model.name} is a whole number from 1 to {model.max_drive}")
    return int(full_drive)

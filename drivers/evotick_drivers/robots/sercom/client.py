"""A robot that speaks the one-letter protocol, as a body."""

from collections.abc import Collection, Mapping

from evotick_drivers.robots.drive_scale import drive_values
from evotick_drivers.robots.driver import Needs, RobotBody, wanted_extras
from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom import protocol
from evotick_drivers.robots.sercom.identity import check_identity
from evotick_drivers.robots.sercom.protocol import WrongCount
from evotick_drivers.robots.sercom.session import Refused, Session
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import HANDSHAKE_S, first_answer, keep_trying
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Clock, Command, Reading
from evotick_runtime.wheeled import WHEEL_CHANNELS, WHEEL_SPEED_CHANNELS, WHEEL_SPEED_NAMES, levels

_PROBE_S = 1.0
_WHEELS = "wheels"


class SercomRobot(RobotBody):
    commands = WHEEL_CHANNELS

    def __init__(self, address: Address, model: RobotModel, needs: Needs) -> None:
        self.model, self._in_lockstep = model, needs.in_lockstep
        extras = _extras(address, model, [*needs.channels, *needs.wishes])
        self._queries = [model.proximity, *(query for name, query in model.options.items() if name in extras)]
        self._reads_speeds = _WHEELS in extras
        self.full_drive: int = model.scale.chosen(address, needs.top_speed_cm_s, model.name)
        self._session, self.shown_senses = Session(address, model), list(model.sensors)
        self._timer_steps: int | None = None
        self._identified_on: int | None = None
        names = [name for query in self._queries for name in self.model.channels_of(query)]
        self.senses = (*levels(dict.fromkeys(names)), *WHEEL_SPEED_CHANNELS * self._reads_speeds)

    async def connect(self, clock: Clock) -> None:
        self._clock = clock
        await self._session.link.open()
        advice = "Check the baud rate, the robot's mode switches, and ?model= and ?with= in the URL."
        await first_answer(self.sense, advice, HANDSHAKE_S, final=(WrongCount,))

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
        if self._reads_speeds:
            speeds = protocol.parse_speeds(await self._session.ask(protocol.SPEEDS), self.model.max_drive)
            own |= {name: speed / self.full_drive for name, speed in zip(WHEEL_SPEED_NAMES, speeds, strict=True)}
        return {name: Reading(level, asked_s) for name, level in (self.model.pooled(own) | own).items()}

    async def drive(self, command: Command) -> None:
        left, right = drive_values(command, self.full_drive)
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


def _extras(address: Address, model: RobotModel, needs: Collection[str]) -> list[str]:
    """Each costs a request on every tick, so it is read only if the URL or a controller asks for it."""
    offered = {name: model.channels_of(query) for name, query in model.options.items()}
    offered |= {_WHEELS: [*WHEEL_SPEED_NAMES]} if model.speed_unit_cm_s else {}
    return wanted_extras(address, offered, needs, model.name)

"""A robot on a link, as a `Body`."""

from collections.abc import Collection, Mapping

from evotick_drivers.robots.guard import Guard
from evotick_drivers.robots.model import Query, RobotModel
from evotick_drivers.robots.registry import parse_robot_url
from evotick_drivers.robots.sercom import protocol
from evotick_drivers.robots.sercom.identity import check_identity
from evotick_drivers.robots.sercom.protocol import WrongCount
from evotick_drivers.robots.sercom.session import Refused, Session
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import HANDSHAKE_S, keep_trying
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import STOP_TIMEOUT_S, Body, Clock, Command, Reading
from evotick_runtime.logs import log
from evotick_runtime.safety import hold_s, within_limits
from evotick_runtime.wheeled import WHEEL_CHANNELS, levels

_PROBE_S = 1.0


class Robot(Body):
    """Stops by itself if this process dies: through the robot's timed drive, or else a guard process."""

    commands = WHEEL_CHANNELS

    def __init__(
        self,
        url: str,
        needs: Collection[str] = (),
        *,
        top_speed_cm_s: float | None = None,
        in_lockstep: bool = False,
    ) -> None:
        """Further sensors are read if the URL or `needs` asks. A robot in lockstep moves only when driven."""
        self._address, self.model = parse_robot_url(url)
        self._queries = [self.model.proximity, *_extra_queries(self._address, self.model, needs)]
        self._in_lockstep = in_lockstep
        self.full_drive = _full_drive(self._address, self.model, top_speed_cm_s)
        self._session = Session(self._address, self.model)
        self._timer_steps: int | None = None
        self._guard: Guard | None = None
        self._may_be_moving = False
        self._identified_on: int | None = None
        names = [name for query in self._queries for name in self.model.channels_of(query)]
        self.senses = levels(dict.fromkeys(names))

    async def connect(self, clock: Clock) -> None:
        """Open the link and make sure of the kind of robot, with requests that change nothing."""
        self._clock = clock
        await self._session.link.open()
        try:
            await keep_trying(self.sense, HANDSHAKE_S, final=(WrongCount,))
        except DeviceError as error:
            error.add_note("Check the baud rate, the robot's mode switches, and ?model= and ?with= in the URL.")
            raise

    async def start(self, clock: Clock, period_s: float) -> None:
        timer_steps = protocol.timer_steps(period_s) if self.model.has_timed_drive else None
        # The kind of robot comes first: to a Khepera, the timed drive's letter sets the motor gains.
        await self.connect(clock)
        if self._in_lockstep:
            return
        self._timer_steps = timer_steps if timer_steps and await self._takes_timed_drive(timer_steps) else None
        if self._timer_steps is None:
            log.warning("this robot has no dead-man timer: if its link is cut, it drives on until it returns")
            self._guard = Guard(self._address.url, hold_s(period_s))
            await self._guard.ready()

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
        shares = within_limits(command, self.commands).values()
        left, right = (protocol.steps(share, self.full_drive) for share in shares)
        if left == right == 0:
            await self._come_to_rest()
            return
        if self._timer_steps is not None:
            request = f"A,{left},{right},{self._timer_steps}"
        elif self._guard is not None:
            self._guard.driving()
            request = f"D,{left},{right}"
        elif self._in_lockstep:
            request = f"D,{left},{right}"
        else:
            raise InputError("start the robot before driving it")
        self._may_be_moving = True
        protocol.check_acknowledged(request, await self._session.ask(request))

    async def stop(self) -> None:
        try:
            await keep_trying(self._come_to_rest, STOP_TIMEOUT_S - 0.5)
        except DeviceError as error:
            if not self._may_be_moving:
                raise DeviceError(f"{error}. It was already at rest") from None
            outlook = "Its dead-man timer stops it" if self._timer_steps else "It may still be driving"
            raise DeviceError(f"{error}. {outlook}") from None

    def halt(self) -> None:
        self._session.halt_robot()

    async def close(self) -> None:
        guard, self._guard, self._timer_steps = self._guard, None, None
        try:
            await self._session.link.close()
        finally:
            if guard is not None:
                guard.dismiss()

    async def _identify(self, proximity_reply: bytes) -> None:
        """Once for each connection: while the link was down, another robot may have taken the address."""
        if self._identified_on != (connection := self._session.link.connections):
            await check_identity(self._session, self.model, proximity_reply)
            self._identified_on = connection

    async def _come_to_rest(self) -> None:
        await self._session.stop_robot()
        self._may_be_moving = False
        if self._guard is not None:
            self._guard.at_rest()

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

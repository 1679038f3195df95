"""Any driver's robot, made safe to drive."""

from evotick_drivers.robots.driver import Needs
from evotick_drivers.robots.guard import Guard
from evotick_drivers.robots.registry import parse_robot_url
from evotick_drivers.transport.backoff import keep_trying
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import STOP_TIMEOUT_S, Clock, Command
from evotick_runtime.logs import log
from evotick_runtime.safety import hold_s, within_limits


class Robot(WrappedBody):
    """Stops if this process dies: by the robot's own dead-man timer, or else through a guard process."""

    def __init__(self, url: str, needs: Needs = Needs()) -> None:  # noqa: B008
        self._address, self.driver = parse_robot_url(url)
        self.body, self._in_lockstep = self.driver.open(self._address, needs), needs.in_lockstep
        super().__init__(self.body)
        self._guard: Guard | None = None
        self._is_started = self._may_be_moving = False

    async def connect(self, clock: Clock) -> None:
        await self.body.connect(clock)
        self.senses = self.body.senses  # A robot that describes itself may have more than was asked for.

    async def start(self, clock: Clock, period_s: float) -> None:
        await self.connect(clock)
        await self.body.start(clock, period_s)
        if not (self.body.stops_by_itself or self._in_lockstep):
            log.warning("this robot has no dead-man timer: if its link is cut, it drives on until it returns")
            self._guard = Guard(self.driver, self._address, hold_s(period_s))
            await self._guard.ready()
        self._is_started = True

    async def drive(self, command: Command) -> None:
        command = within_limits(command, self.commands)
        if all(command[channel.name] == channel.safe for channel in self.commands):
            await self._come_to_rest()
            return
        if not self._is_started:
            raise InputError("start the robot before driving it")
        if self._guard is not None:
            self._guard.driving()
        self._may_be_moving = True
        await self.body.drive(command)

    async def stop(self) -> None:
        try:
            await keep_trying(self._come_to_rest, STOP_TIMEOUT_S - 0.5)
        except DeviceError as error:
            if not self._may_be_moving:
                raise DeviceError(f"{error}. It was already at rest") from None
            outlook = "Its dead-man timer stops it" if self.body.stops_by_itself else "It may still be driving"
            raise DeviceError(f"{error}. {outlook}") from None

    async def close(self) -> None:
        guard, self._guard, self._is_started = self._guard, None, False
        try:
            await self.body.close()
        finally:
            if guard is not None:
                guard.dismiss()

    async def _come_to_rest(self) -> None:
        await self.body.stop()
        self._may_be_moving = False
        if self._guard is not None:
            self._guard.at_rest()

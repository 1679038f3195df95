"""A Thymio II as a body."""

from collections.abc import Iterable, Mapping, Sequence

from evotick_drivers.robots.drive_scale import drive_values
from evotick_drivers.robots.driver import Needs, RobotBody
from evotick_drivers.robots.thymio import dead_man, model
from evotick_drivers.robots.thymio.dead_man import DRIVE_EVENT, TARGETS
from evotick_drivers.robots.thymio.protocol import Kind, encoded
from evotick_drivers.robots.thymio.session import Session
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import HANDSHAKE_S, first_answer, keep_trying
from evotick_drivers.transport.handshake import Handshake
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Clock, Command, Reading
from evotick_runtime.safety import check_reading
from evotick_runtime.wheeled import (
    IR_NAMES,
    WHEEL_CHANNELS,
    WHEEL_SPEED_CHANNELS,
    WHEEL_SPEED_NAMES,
    common_levels,
    levels,
)

_HIGHEST_PROXIMITY, _HIGHEST_SPEED = 6000, 1000
_PROOF_COUNT, _PROOF_S = 20, 1.0


class Thymio(RobotBody):
    senses = (*levels([*IR_NAMES, *model.SENSOR_ANGLES_DEG, *model.GROUND_NAMES]), *WHEEL_SPEED_CHANNELS)
    shown_senses = (*model.SENSOR_ANGLES_DEG, *model.GROUND_NAMES, *WHEEL_SPEED_NAMES)
    commands = WHEEL_CHANNELS
    stops_by_itself = True

    def __init__(self, address: Address, needs: Needs) -> None:
        self.full_drive: int = model.SCALE.chosen(address, needs.top_speed_cm_s, model.NAME)
        self._session, self._in_lockstep = Session(address), needs.in_lockstep
        self._handshake = Handshake(self._session.link, self._shake_hands)
        self._count: int | None = None
        self._stop_request = b""

    async def connect(self, clock: Clock) -> None:
        self._clock = clock
        await self._session.link.open()
        advice = "Check that it is a Thymio, that it is on, and that Thymio Suite is closed."
        await first_answer(self.sense, advice)

    async def start(self, clock: Clock, period_s: float) -> None:
        self._count = dead_man.MAX_COUNT if self._in_lockstep else dead_man.count_for(period_s)
        try:
            await self._load()
        except DeviceError:
            self._handshake.forget()
            await keep_trying(self._handshake.ensure, HANDSHAKE_S)

    async def sense(self) -> Mapping[str, Reading]:
        await self._handshake.ensure()
        asked_s = self._clock.now_s()
        proximity, ground, *speeds = await self._read((model.PROXIMITY, model.GROUND, *model.SPEEDS))
        sensed = _scaled(model.SENSOR_ANGLES_DEG, proximity, model.PROXIMITY_SCALE, _HIGHEST_PROXIMITY)
        sensed |= common_levels(sensed, model.SENSOR_ANGLES_DEG)
        sensed |= _scaled(model.GROUND_NAMES, ground, model.GROUND_SCALE, model.GROUND_SCALE)
        for name, (speed, *_) in zip(WHEEL_SPEED_NAMES, speeds, strict=True):
            check_reading(name, speed, -_HIGHEST_SPEED, _HIGHEST_SPEED)
            sensed[name] = speed / self.full_drive
        return {name: Reading(value, asked_s) for name, value in sensed.items()}

    async def drive(self, command: Command) -> None:
        assert self._count
        self._handshake.check()  # A command must not wait for a handshake, as it would be old by then.
        speeds = drive_values(command, self.full_drive)
        if not await self._has_targets(speeds, encoded(DRIVE_EVENT, *speeds, self._count)):
            self._handshake.forget()
            raise DeviceError(f"{self._session.link.name} did not take a command; it may have lost its program")

    async def stop(self) -> None:
        await self._handshake.ensure()
        if not await self._has_targets((0, 0), self._stop_request):
            raise DeviceError(f"{self._session.link.name} did not stop")

    def halt(self) -> None:
        self._session.link.send_from_thread(self._stop_request)

    async def close(self) -> None:
        await self._handshake.close()
        await self._session.link.close()

    async def _shake_hands(self) -> None:
        await self._session.identify()
        variables = self._session.description.variables
        # Written directly, so that it works with any program or none.
        self._stop_request = b"".join(self._session.request(Kind.WRITE, variables[name].start, 0) for name in TARGETS)
        if self._count:
            await self._load()

    async def _load(self) -> None:
        """Load the program, and see that it counts down before anything moves."""
        session, counter = self._session, self._session.description.first_free
        counter_span = range(counter, counter + 1)
        loading = session.request(Kind.LOAD, 0, *dead_man.program_for(session.description)) + session.request(Kind.RUN)
        await session.read(counter_span, loading)

        async def has_counted_down() -> None:
            if any(await session.read(counter_span)):
                raise DeviceError(f"the dead-man timer of {session.link.name} does not run, so it is not safe to drive")

        await session.read(counter_span, session.request(Kind.WRITE, counter, _PROOF_COUNT * (not self._in_lockstep)))
        await keep_trying(has_counted_down, _PROOF_S)

    async def _read(self, names: Sequence[str], after: bytes = b"") -> list[Sequence[int]]:
        """In one request, with whatever lies between them."""
        places = [self._session.description.variables[name] for name in names]
        first = min(each.start for each in places)
        words = await self._session.read(range(first, max(each.stop for each in places)), after)
        return [words[each.start - first : each.stop - first] for each in places]

    async def _has_targets(self, speeds: tuple[int, int], request: bytes) -> bool:
        """The robot may answer the read before it has run the event, so it gets a second look."""
        for after in (request, b""):
            if tuple(each[0] for each in await self._read(TARGETS, after)) == speeds:
                return True
        return False


def _scaled(names: Iterable[str], values: Sequence[int], full_scale: int, highest: int) -> dict[str, float]:
    raw = dict(zip(names, values, strict=False))
    for name, value in raw.items():
        check_reading(name, value, 0, highest)
    return {name: min(max(value / full_scale, 0.0), 1.0) for name, value in raw.items()}

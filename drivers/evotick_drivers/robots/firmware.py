"""The robot's side of the protocol, as far as all the robots share it. No I/O here."""

from collections.abc import Iterable, Mapping, Sequence

from evotick_drivers.robots.model import Query, RobotModel, as_light
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

Reply = Sequence[object] | bytes | None
"""The fields of a line, the exact bytes to send, or `None` to refuse the request."""


class Firmware:
    """A kind of robot adds its own letters by extending `respond`."""

    refusal = b"z,Protocol error\r\n"
    max_request_bytes = 80
    drops_input_while_busy = False
    ticks_per_speed_s = 100.0
    """How fast a wheel counter runs at a speed of 1."""

    def __init__(self, model: RobotModel) -> None:
        self.model = model
        self.levels: Mapping[str, float] = {}
        """What the body senses, by channel, from 0 to 1."""
        self.full_drive = model.full_drive
        """The speed that the body takes for a command of 1."""
        self.speeds = (0, 0)
        self.counters = (0.0, 0.0)
        self.drive_commands = 0
        self.now_s = 0.0

    def advance(self, now_s: float) -> None:
        ticks = (now_s - self.now_s) * self.ticks_per_speed_s
        self.counters = (self.counters[0] + self.speeds[0] * ticks, self.counters[1] + self.speeds[1] * ticks)
        self.now_s = now_s

    def handle(self, line: bytes | None) -> bytes:
        """Carry out a line, or `None` for an overlong one, and return the bytes of the reply."""
        if line is None:
            return self.refusal
        try:
            reply = self.respond(line.decode("ascii").split(","))
        except ValueError:
            reply = None
        if reply is None:
            return self.refusal
        return reply if isinstance(reply, bytes) else ",".join(map(str, reply)).encode() + b"\r\n"

    def respond(self, request: Sequence[str]) -> Reply:
        match request:
            case ["D", left, right, *_]:
                self.drive(self.number(left), self.number(right))
                return ["d"]
            case ["E", *_]:
                return ["e", *self.measured_speeds()]
            case ["N", *_]:
                return ["n", *map(self.formatted, self.proximity())]
            case ["O", *_]:
                return ["o", *map(self.formatted, self.ambient_light())]
            case ["L", _, _]:
                return ["l"]
        return None

    def drive(self, left: int, right: int) -> None:
        limit = self.model.max_drive
        self.speeds = (min(max(left, -limit), limit), min(max(right, -limit), limit))
        self.drive_commands += 1

    def measured_speeds(self) -> list[int]:
        """A body that has no encoders is taken to do as it is told."""
        pairs = zip(WHEEL_SPEED_NAMES, self.speeds, strict=True)
        return [round(self.levels[name] * self.full_drive) if name in self.levels else told for name, told in pairs]

    def proximity(self) -> list[int]:
        return self._read(self.model.proximity, self.model.sensors.values())

    def ambient_light(self) -> list[int]:
        values = self._read(self.model.light, map(as_light, self.model.sensors.values()))
        return values + [self.model.light.value(0.0)] * (len(self.proximity()) - len(values))

    def _read(self, query: Query, common_names: Iterable[str]) -> list[int]:
        """Each sensor reads the body's channel of its own name, or else the common one that it feeds."""
        pairs = zip(query.channels, common_names, strict=True)
        return [query.value(self.levels.get(own, self.levels.get(common, 0.0))) for own, common in pairs]

    def wheel_counts(self, bits: int) -> list[int]:
        return [wrapped(round(counter), bits) for counter in self.counters]

    def number(self, text: str) -> int:
        return int(text)

    def formatted(self, value: int) -> str:
        return str(value)


def wrapped(value: int, bits: int) -> int:
    """Return what is left of a value in a signed integer of this width."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half

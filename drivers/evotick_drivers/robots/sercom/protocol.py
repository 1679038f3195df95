"""The host's side of the one-letter protocol. No I/O here."""

import re
from collections import deque

from evotick_drivers.robots.model import Query
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.safety import check_reading, hold_s
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

MAX_REPLY_BYTES = 300
STOP, SPEEDS = "D,0,0", "E"
MARKERS = ("N", "E", "O")
"""Requests that change nothing on any of these robots."""
TIMER_STEP_S = 0.1
MAX_TIMER_STEPS = 127

_TAG = re.compile(rb"([a-z])(,|\Z)")
_VALUES = re.compile(rb"(, *-?[0-9]{1,10})*")


class WrongCount(DeviceError):
    """A well-formed reply with another number of values than this kind of robot sends."""

    def __init__(self, request: str, count: int) -> None:
        super().__init__(f"the robot answered {request} with {count} values")


def timer_steps(period_s: float) -> int:
    """The count for a timed drive that outlasts a tick and never outlasts the hold time."""
    count = int(hold_s(period_s) / TIMER_STEP_S + 1e-6)
    if count > MAX_TIMER_STEPS:
        raise InputError(
            f"at {1 / period_s:g} Hz the robot's dead-man timer, of 12.7 s at most, cannot cover a tick; "
            "use 0.2 Hz or more"
        )
    return count


def is_refusal(line: bytes) -> bool:
    return line.startswith((b"Unknown Command", b"z,"))


def parse_values(request: str, line: bytes, echo: str) -> list[int]:
    if not (line.startswith(echo.encode()) and _VALUES.fullmatch(line, len(echo))):
        raise DeviceError(f"the robot's reply to {request} is garbled: {line[:60]!r}")
    return [int(value) for value in line[len(echo) :].split(b",")[1:]]


def parse_levels(query: Query, line: bytes) -> dict[str, float]:
    """Return each channel's value, from 0 to 1."""
    values = parse_values(query.request, line, echo=query.request.lower())
    if not query.fits(len(values)):
        raise WrongCount(query.request, len(values))
    raw = dict(zip(query.channels, values, strict=False))
    for name, value in raw.items():
        check_reading(name, value, 0, query.full_scale)
    return {name: query.level(value) for name, value in raw.items()}


def parse_speeds(line: bytes, max_drive: int) -> list[int]:
    if len(speeds := parse_values(SPEEDS, line, echo=tag_of(SPEEDS))) != len(WHEEL_SPEED_NAMES):
        raise WrongCount(SPEEDS, len(speeds))
    for name, speed in zip(WHEEL_SPEED_NAMES, speeds, strict=True):
        check_reading(name, speed, -max_drive, max_drive)
    return speeds


def check_acknowledged(request: str, line: bytes) -> None:
    if values := parse_values(request, line, echo=tag_of(request)):
        raise WrongCount(request, len(values))


def tag_of(request: str) -> str:
    """The letter that starts the reply."""
    return request[0].lower()


class PendingRequests:
    """Tells which request a reply answers, although replies carry only the request's letter.

    Replies come in order, but any may be late or lost. Each is credited to the oldest unanswered request
    with its letter, which also writes off everything older. So a reply is certain to be a request's own
    if no request with that letter was owed when it was sent.
    """

    def __init__(self) -> None:
        self._owed: deque[str] = deque(maxlen=1024)

    def __len__(self) -> int:
        return len(self._owed)

    def owes(self, request: str) -> bool:
        return tag_of(request) in self._owed

    def sent(self, request: str) -> None:
        self._owed.append(tag_of(request))

    def received(self, line: bytes) -> str | None:
        """Return the line's letter if it answers something. Banners and noise answer nothing."""
        match = _TAG.match(line)
        if match is None or (tag := match[1].decode()) not in self._owed:
            return None
        while self._owed.popleft() != tag:
            pass
        return tag

    def marker(self) -> str:
        """Return the harmless request whose reply will write off the most."""
        owed = list(self._owed)
        return max(MARKERS, key=lambda request: [*owed, tag_of(request)].index(tag_of(request)))

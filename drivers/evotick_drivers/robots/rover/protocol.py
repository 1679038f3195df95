"""The rover's sentences, such as `$A,7,100,-100,450*4F`. No I/O here.

A letter and a serial number come first, and the reply repeats both, with the letter in lower case. The last two
digits are the exclusive or of all the bytes between `$` and `*`, as in NMEA.
"""

import operator
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from evotick_drivers.robots.drive_scale import DriveScale
from evotick_runtime.errors import DeviceError
from evotick_runtime.safety import check_reading
from evotick_runtime.wheeled import IR_NAMES, WHEEL_SPEED_NAMES

NAME, PRODUCT, VERSION, BAUD = "rover", "evotick-rover", 1, 115_200
SCALE = DriveScale(usual=255, most=255)
FULL_SCALE, MAX_HOLD_MS, SERIALS = 1000, 30_000, 1000
MAX_REQUEST_BYTES, MAX_REPLY_BYTES = 40, 700
_FASTEST = 10 * FULL_SCALE
_SENTENCE = re.compile(rb"\$([ -#%-)+-~]+)\*([0-9A-F]{2})\Z")
_SENSOR = re.compile(r"(ir_[a-z0-9_]{1,40}):(-?[0-9]{1,3})")
_NUMBER = re.compile(r"-?[0-9]{1,6}")


def sentence(*fields: object) -> bytes:
    text = ",".join(map(str, fields)).encode()
    return b"$%s*%02X\n" % (text, reduce(operator.xor, text))


def fields_of(line: bytes) -> list[str] | None:
    """None unless it ends in a sound sentence. A board may print anything before one as it starts."""
    found = _SENTENCE.search(line)
    return found[1].decode().split(",") if found and reduce(operator.xor, found[1]) == int(found[2], 16) else None


def numbers_in(fields: Sequence[str]) -> list[int] | None:
    return [*map(int, fields)] if all(map(_NUMBER.fullmatch, fields)) else None


class Identity(NamedTuple):
    angles_deg: Mapping[str, float]
    """Of each proximity sensor, in the order of its readings."""
    has_encoders: bool

    @property
    def channels(self) -> list[str]:
        return [*self.angles_deg, *WHEEL_SPEED_NAMES * self.has_encoders]

    def fields(self) -> list[object]:
        sensors = (f"{name}:{round(angle_deg)}" for name, angle_deg in self.angles_deg.items())
        return [PRODUCT, VERSION, int(self.has_encoders), *sensors]

    def levels(self, fields: Sequence[str]) -> dict[str, float]:
        """From the reply to `N`."""
        if (values := numbers_in(fields)) is None or len(values) != len(self.channels):
            raise DeviceError(f"the rover's readings are garbled: {','.join(fields)[:60]}")
        levels = {}
        for name, value in zip(self.channels, values, strict=True):
            low, high = (-_FASTEST, _FASTEST) if name in WHEEL_SPEED_NAMES else (0, FULL_SCALE)
            check_reading(name, value, low, high)
            levels[name] = min(max(value, low), high) / FULL_SCALE
        return levels


def identity_of(fields: Sequence[str]) -> Identity:
    """From the reply to `I`."""
    if [*fields[:2]] != [PRODUCT, str(VERSION)]:
        raise DeviceError(
            f"it says that it is {' '.join(fields[:2])[:40]!r}; write its sketch again with `evotick firmware`"
        )
    sensors = {found[1]: float(found[2]) for each in fields[3:] if (found := _SENSOR.fullmatch(each))}
    if not 0 < len(sensors) == len(fields) - 3 or fields[2] not in ("0", "1") or sensors.keys() & {*IR_NAMES}:
        raise DeviceError(f"the rover's description of itself is garbled: {','.join(fields)[:60]}")
    return Identity(sensors, fields[2] == "1")

"""What a robot was built like, and what it has since found out about itself."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from evotick_runtime.arrays import Floats
from evotick_runtime.recovery.flat_wall import FlatWall
from evotick_runtime.wheeled import WHEEL_NAMES

_Entry = Annotated[float, Meta(ge=-100, le=100)]
_Level = Annotated[float, Meta(ge=-1, le=2)]
_Gain = Annotated[float, Meta(ge=0, le=100)]
_Seconds = Annotated[float, Meta(ge=0, le=120)]
MotorMap = tuple[tuple[_Entry, _Entry], tuple[_Entry, _Entry]]
"""A row for each wheel, which holds its speed for each unit of the left command and of the right."""

SOUND_MOTORS: MotorMap = ((1.0, 0.0), (0.0, 1.0))
USUAL_LAG_S = 0.15
LEAST_WHEEL_GAIN = 0.15
"""A weaker wheel counts as dead."""


class Design(NamedTuple):
    """The body that the controller expects. A fault is a difference from this."""

    bearings_rad: Mapping[str, float]
    """Which way each proximity channel that it reads should look, anticlockwise from ahead."""
    wall: FlatWall
    spin_rad_s: float
    """How fast it turns on the spot at full drive."""
    crossing_s: float
    """How long it takes to drive across its arena."""
    motor_map: MotorMap = SOUND_MOTORS
    delay_s: float = 0.0


class SensorFault(Struct, frozen=True):
    reads_for: str
    """The channel whose sensor it is really wired to."""
    rest: _Level = 0.0
    """What it reads with nothing near. Its distance from this is its true reading."""
    gain: _Gain = 1.0
    """0 if it is dead or stuck."""


class SelfModel(Struct, frozen=True):
    """It is plain data, so that it can be stored."""

    motor_map: MotorMap = SOUND_MOTORS
    encoder_map: MotorMap = SOUND_MOTORS
    """The same, as the encoders have it. They may be at fault themselves."""
    delay_s: _Seconds = 0.0
    lag_s: _Seconds = USUAL_LAG_S
    sensors: dict[str, SensorFault] = {}
    proximity_gain: Annotated[float, Meta(ge=0.01, le=1)] = 1.0
    """The most that a proximity sensor reads."""

    def __post_init__(self) -> None:
        if not np.any(self.motor_map, axis=1).all() or any(0 < each.gain < 0.01 for each in self.sensors.values()):
            raise ValueError("no robot could drive by it")

    @classmethod
    def of(cls, design: Design) -> "SelfModel":
        return cls(design.motor_map, design.motor_map, design.delay_s)

    def sensor(self, name: str) -> SensorFault:
        return self.sensors.get(name) or SensorFault(name)

    def diagnosis(self, design: Design, has_encoders: bool) -> list[str]:
        """In words, how it differs from the design."""
        said = [*_motor_faults(self.motor_map, design.motor_map, has_encoders)]
        if has_encoders and self.encoder_map != self.motor_map:
            said += _encoder_faults(self.encoder_map)
        if self.delay_s != design.delay_s:
            said.append(f"the senses are {self.delay_s:.1f} s late")
        said += [text for name, fault in self.sensors.items() for text in _sensor_faults(name, fault)]
        if self.proximity_gain < 1:
            said.append(f"proximity reads {round(self.proximity_gain * 20) / 20:.0%} of what it should")
        return said


def as_map(matrix: Floats) -> MotorMap:
    (a, b), (c, d) = (matrix + 0.0).tolist()
    return (a, b), (c, d)


@lru_cache(maxsize=256)
def is_invertible(motor_map: MotorMap) -> bool:
    return bool(np.linalg.svd(motor_map, compute_uv=False).min() >= LEAST_WHEEL_GAIN)


def _motor_faults(found: MotorMap, expected: MotorMap, has_encoders: bool) -> Iterator[str]:
    if found == expected:
        return
    matrix = np.array(found) @ np.linalg.pinv(expected)
    if matrix.all(axis=1).any():
        yield "each command moves both wheels"
        return
    if matrix[0, 1]:
        yield "the motors are swapped" + ", or the proximity sensors are mirrored" * (not has_encoders)
    for side, gain in zip(WHEEL_NAMES, matrix.sum(axis=1).tolist(), strict=True):
        if gain < 0:
            yield f"the {side} motor is reversed"
        if abs(abs(gain) - 1) > 0.075:
            yield f"the {side} wheel turns at {round(abs(gain) * 20) / 20:.0%} of its speed"


def _encoder_faults(encoder_map: MotorMap) -> list[str]:
    still = [side for side, row in zip(WHEEL_NAMES, encoder_map, strict=True) if np.hypot(*row) < LEAST_WHEEL_GAIN]
    return [f"the {side} wheel does not turn, or its encoder has failed" for side in still] or [
        "the encoders do not show how the wheels turn"
    ]


def _sensor_faults(name: str, fault: SensorFault) -> Iterator[str]:
    if not fault.gain:
        yield f"{name} is stuck at {fault.rest:.1f}" if fault.rest else f"{name} is dead"
        return
    if fault.reads_for != name:
        yield f"{name} reads what {fault.reads_for} should"
    if fault.rest:
        yield f"{name} is inverted" if fault.rest == 1 else f"{name} reads {fault.rest:.1f} with nothing near"
    if fault.gain != 1:
        yield f"{name} reads {fault.gain:.0%} of what the others do"

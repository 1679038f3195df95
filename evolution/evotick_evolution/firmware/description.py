"""A rover's pins and sensors, as its builder writes them down."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from evotick_evolution.config import Table, checked, read_settings
from evotick_evolution.firmware.boards import BOARDS, Board
from evotick_sims.robot import Centimetres

USUAL = Path(__file__).with_name("rover.toml")
MAX_SENSORS = 12

Pin = Annotated[int, Meta(ge=0, le=254)] | Annotated[str, Meta(pattern=r"^A[0-9]{1,2}\Z")]
_Angle = Annotated[int, Meta(ge=-180, le=180)]


class Motor(Struct, frozen=True, forbid_unknown_fields=True):
    forward: Pin
    backward: Pin | None = None
    pwm: Pin | None = None
    """Without one, the other two carry the PWM."""
    encoder: Pin | None = None

    def __post_init__(self) -> None:
        if self.pwm is None and self.backward is None:
            raise ValueError("a motor needs `pwm` or `backward` beside `forward`")


class Infrared(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="infrared"):
    """An analog range-finder, whose voltage is in inverse proportion to the distance."""

    angle_deg: _Angle
    pin: Pin
    cm_volts: Annotated[float, Meta(gt=0, le=1000)] = 27.0
    """The distance times the voltage. This is about right for a Sharp GP2Y0A21, and 12 for a GP2Y0A41."""


class Ultrasonic(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="ultrasonic"):
    """An HC-SR04, or one like it."""

    angle_deg: _Angle
    trigger: Pin
    echo: Pin


class _Use(NamedTuple):
    name: str
    pin: int | str | None
    needs: str = "digital"


class Rover(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    board: Literal["uno", "nano", "mega", "other"] = "uno"
    """The pins and the memory of any `other` are not checked."""
    stream: Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,30}\Z")] = "Serial"
    baud: Annotated[int, Meta(ge=9600, le=2_000_000)] = 115_200
    radius_cm: Centimetres
    wheel_base_cm: Centimetres
    top_speed_cm_s: Centimetres
    max_pwm: Annotated[int, Meta(ge=1, le=255)] = 255
    """What a command of 1 gives, and so what the top speed is measured at."""
    near_cm: Centimetres = 10.0
    far_cm: Annotated[float, Meta(gt=0, le=300)] = 30.0
    """A sensor reads 1 up to the first distance, and 0 from the second."""
    analog_volts: Annotated[float, Meta(gt=0, le=12)] = 5.0
    analog_steps: Annotated[int, Meta(ge=255, le=65_535)] = 1023
    """What `analogRead` gives for that voltage."""
    pulse_cm: Centimetres | None = None
    """How far a wheel goes between two pulses of its encoder."""
    left: Motor
    right: Motor
    sensor: Annotated[tuple[Infrared | Ultrasonic, ...], Meta(min_length=1, max_length=MAX_SENSORS)]

    def __post_init__(self) -> None:
        if self.near_cm >= self.far_cm:
            raise ValueError("far_cm must be more than near_cm")
        if len({self.left.encoder is None, self.right.encoder is None, self.pulse_cm is None}) > 1:
            raise ValueError("give both wheels an `encoder` and give `pulse_cm`, or leave all three out")
        if len({each.angle_deg % 360 for each in self.sensor}) < len(self.sensor):
            raise ValueError("two sensors have the same angle_deg")
        board, users = BOARDS.get(self.board), dict[int | str, str]()
        if board:
            if self.stream not in board.streams:
                raise ValueError(f"a {self.board} has no {self.stream}; it has {', '.join(board.streams)}")
            users |= dict.fromkeys(board.streams[self.stream], self.stream)
        for use in self._uses():
            if use.pin is not None:
                pin = _checked_pin(use.pin, use, board) if board else use.pin
                if users.setdefault(pin, use.name) != use.name:
                    raise ValueError(f"{use.name} is on pin {use.pin}, which {users[pin]} already uses")

    @property
    def angles_deg(self) -> dict[str, int]:
        """By each sensor's name."""
        sides = ("ir_right_", "ir_", "ir_left_")
        angles = (each.angle_deg for each in self.sensor)
        return {f"{sides[1 + (angle > 0) - (angle < 0)]}{abs(angle)}": angle for angle in angles}

    def robot(self) -> Table:
        """Its simulated body."""
        return {
            "model": "rover",
            "radius_cm": self.radius_cm,
            "wheel_base_cm": self.wheel_base_cm,
            "top_speed_cm_s": self.top_speed_cm_s,
            "encoders": self.pulse_cm is not None,
            "ir_angles_deg": [*self.angles_deg.values()],
            "ir_names": [*self.angles_deg],
            "ir_curve": [[self.near_cm, 1], [self.far_cm, 0]],
        }

    def _uses(self) -> Iterator[_Use]:
        for side, motor in (("left", self.left), ("right", self.right)):
            direction = "PWM" if motor.pwm is None else "digital"
            yield from (
                _Use(f"{side}.forward", motor.forward, direction),
                _Use(f"{side}.backward", motor.backward, direction),
            )
            yield from (_Use(f"{side}.pwm", motor.pwm, "PWM"), _Use(f"{side}.encoder", motor.encoder, "interrupt"))
        for number, sensor in enumerate(self.sensor, 1):
            if isinstance(sensor, Infrared):
                yield _Use(f"sensor {number}", sensor.pin, "analog")
            else:
                yield from (_Use(f"sensor {number}'s {name}", getattr(sensor, name)) for name in ("trigger", "echo"))


def _checked_pin(pin: int | str, use: _Use, board: Board) -> int:
    end = board.digital_pins + board.analog_pins
    number = board.digital_pins + int(pin[1:]) if isinstance(pin, str) else pin
    allowed: Collection[int] = {
        "digital": [each for each in range(end) if each not in board.analog_only],
        "analog": range(board.digital_pins, end),
        "PWM": board.pwm,
        "interrupt": board.interrupts,
    }[use.needs]
    if number not in allowed:
        names = (str(each) if each < board.digital_pins else f"A{each - board.digital_pins}" for each in allowed)
        raise ValueError(f"{use.name} cannot be on pin {pin}; this board's {use.needs} pins are {', '.join(names)}")
    return number


def read_rover(path: Path) -> Rover:
    return checked(read_settings(path), Rover, path)

"""The K-Team Khepera I and II, and their K213 line camera."""

from collections.abc import Sequence

from evotick_drivers.robots.firmware import Firmware, Reply
from evotick_drivers.robots.model import Query, RobotModel, Signature

K213 = Query("T,2,N", tuple(f"pixel_{number}" for number in range(64)), full_scale=255)
_PIXEL_STRIDES = {"N": 1, "S": 2, "T": 4}


class KTeamFirmware(Firmware):
    """The Khepera's and the Koala's. That a Koala's vision turret answers as the K213 does is assumed."""

    def respond(self, request: Sequence[str]) -> Reply:
        match request:
            case [""]:
                return b""
            case ["B"]:
                return ["b", "1.00", "1.00"]
            case ["G", left, right]:
                self.counters = (int(left), int(right))
                return ["g"]
            case ["H"]:
                return ["h", *self.wheel_counts(bits=32)]
            case ["A", _, _, _]:  # The speed loop's gains, which the emulated wheels do not have.
                return ["a"]
            case ["T", "2", "B"]:
                return ["t", 2, "b", "1.00"]
            case ["T", "2", letter] if letter in _PIXEL_STRIDES:
                return ["t", 2, letter.lower(), *self._image()[:: _PIXEL_STRIDES[letter]]]
        return super().respond(request)

    def _image(self) -> list[int]:
        """A body that has no pixels of its own shows a ramp, dark on the left."""
        shades = [self.levels.get(name, number / 63) for number, name in enumerate(K213.channels)]
        return [round(shade * K213.full_scale) for shade in shades]


MODEL = RobotModel(
    name="khepera",
    baud=38_400,
    stop_bits=2,
    full_drive=10,
    max_drive=127,
    speed_unit_cm_s=0.8,
    sensors={
        "ir_left_90": "ir_left",
        "ir_left_45": "ir_front_left",
        "ir_left_10": "ir_front",
        "ir_right_10": "ir_front",
        "ir_right_45": "ir_front_right",
        "ir_right_90": "ir_right",
        "ir_right_180": "ir_rear",
        "ir_left_180": "ir_rear",
    },
    full_scale=1023,
    extras={"k213": K213},
    signatures=(Signature("B", rb"b(, *[\w.-]+){2}"),),
    firmware=KTeamFirmware,
)

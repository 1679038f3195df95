"""The e-puck in SerCom's ASCII mode, which the e-puck2's `asercom` programs also speak."""

from collections.abc import Sequence

from evotick_drivers.robots.firmware import Firmware, Reply
from evotick_drivers.robots.model import RobotModel, Signature

BANNER = b'\f\aWELCOME to the SerCom protocol on e-Puck\r\ntype "H" for help\r\n'


class EpuckFirmware(Firmware):
    refusal = b"z,Command not found\r\n"
    ticks_per_speed_s = 1.0

    def respond(self, request: Sequence[str]) -> Reply:
        request = [request[0].upper(), *request[1:]]
        match request:
            case [""]:
                return b""
            case ["A", *_]:  # The accelerometer, lying still.
                return ["a", 2048, 2048, 2800]
            case ["P", left, right]:
                self.counters = (int(left), int(right))
                return ["p"]
            case ["Q"]:
                return ["q", *self.wheel_counts(bits=16)]
            case ["R"]:
                self.speeds = (0, 0)
                return b"r\r\n" + BANNER
            case ["S"]:
                self.drive(0, 0)
                return ["s"]
            case ["V"]:
                return ["v", "Version emulated"]
        return super().respond(request)


MODEL = RobotModel(
    name="epuck",
    baud=115_200,
    stop_bits=1,
    full_drive=620,
    max_drive=1000,
    speed_unit_cm_s=0.0129,
    sensors={
        "ir_right_17": "ir_front",
        "ir_right_46": "ir_front_right",
        "ir_right_90": "ir_right",
        "ir_right_151": "ir_rear",
        "ir_left_151": "ir_rear",
        "ir_left_90": "ir_left",
        "ir_left_46": "ir_front_left",
        "ir_left_17": "ir_front",
    },
    full_scale=4095,
    unused_values=(0, 2),
    dark_share=1.0,
    signatures=(Signature("V", rb"v,[ -~]+"),),
    firmware=EpuckFirmware,
)

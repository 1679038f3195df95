"""The K-Team K-Junior v2, with firmware B-04."""

import math
import re
import struct
from collections.abc import Sequence

from evotick_drivers.robots.firmware import Firmware, Reply, wrapped
from evotick_drivers.robots.model import RobotModel, Signature
from evotick_drivers.robots.sercom.protocol import TIMER_STEP_S
from evotick_runtime.wheeled import IR_CHANNELS

BANNER = b"\r\nK-Junior v2 Operating System\r\nkJOS B-04 (510.0055), K-Team SA\r\nE-Mail : info@k-team.com\r\n"
_FLOOR = [950] * 4  # The ground sensors, over a plain light floor.
_FIXED_REPLIES: dict[str, Reply] = {
    "B": ["b", "B-04"],
    "H": ["h"],
    "I": ["i", 0],
    "S": ["s", " 812"],
    "T": ["t", "000", "000"],
    "V": ["v"],
}


class KJuniorFirmware(Firmware):
    refusal = b"Unknown Command ?!\r\n"
    drops_input_while_busy = True
    _stop_at_s = math.inf
    _clock_zero_s = 0.0

    def advance(self, now_s: float) -> None:
        if now_s >= self._stop_at_s:
            self.speeds, self._stop_at_s = (0, 0), math.inf
        super().advance(now_s)

    def handle(self, line: bytes | None) -> bytes:
        return super().handle(line) if line is None or line[1:2] in (b"", b",") else b""

    def respond(self, request: Sequence[str]) -> Reply:
        match request:
            case ["A", left, right, count, *_]:
                self._timed_drive(self.number(left), self.number(right), self.number(count))
                return ["a"]
            case ["F", *_]:
                return ["f", self._clock_ms()]
            case ["G", *_]:
                self._clock_zero_s = self.now_s
                return ["g"]
            case ["L", led, _] if not 0 <= self.number(led) <= 4:
                return self.refusal + b"l\r\n"
            case ["X", *_]:
                values = (*self.proximity(), *self.ambient_light(), *self.speeds, 0, 0, 0, self._clock_ms())
                return b"x" + struct.pack("<20H2b3BI", *values) + b"\r\n"
            case ["Z", *_]:
                self.speeds, self._stop_at_s, self._clock_zero_s = (0, 0), math.inf, self.now_s
                return b"z\r\n" + BANNER
        return _FIXED_REPLIES.get(request[0]) or super().respond(request)

    def proximity(self) -> list[int]:
        return super().proximity() + _FLOOR

    def number(self, text: str) -> int:
        """Four characters at most are read, into eight bits, so 200 means -56."""
        digits = re.match(r"[-+]?[0-9]+", text[:4])
        return wrapped(int(digits[0]), 8) if digits else 0

    def formatted(self, value: int) -> str:
        return f"{value:04d}"

    def _timed_drive(self, left: int, right: int, count: int) -> None:
        if left or right:
            self.drive(left, right)
        else:
            self.speeds = (0, 0)  # How drivers test for this command, so it takes no step in lockstep.
        # A running countdown keeps its phase, so its next step comes early.
        running = self._stop_at_s < math.inf
        first_step_s = (running and (self._stop_at_s - self.now_s) % TIMER_STEP_S) or TIMER_STEP_S
        self._stop_at_s = self.now_s + first_step_s + (count - 1) * TIMER_STEP_S if count > 0 else math.inf

    def _clock_ms(self) -> int:
        return round((self.now_s - self._clock_zero_s) * 1e3) % 2**32


MODEL = RobotModel(
    name="kjunior",
    baud=57_600,
    stop_bits=1,
    full_drive=20,
    max_drive=20,
    sensors={channel.name: channel.name for channel in IR_CHANNELS},
    full_scale=1023,
    unused_values=(len(_FLOOR),),
    has_timed_drive=True,
    dark_share=1.0,
    # Only this firmware pads its readings, which proves it even behind a server that passes on no `B`.
    signatures=(Signature("N", rb"n(?=.*,0)(,[0-9]{4})+"), Signature("B", rb"b,[A-Za-z][\w.-]*")),
    firmware=KJuniorFirmware,
)

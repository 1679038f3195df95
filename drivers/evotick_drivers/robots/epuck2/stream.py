"""Keep the newest of what an e-puck2 sends unasked."""

from collections import deque
from collections.abc import Callable

from evotick_drivers.robots.epuck2.protocol import IMAGE, SENSORS, PacketSplitter, Sensors, parse_sensors
from evotick_drivers.robots.firmware import wrapped
from evotick_runtime.errors import DeviceError

_SPEED_WINDOW_S = 0.09


class Stream:
    """A link's framer for one connection. It passes on a byte for each news, only to wake whoever waits."""

    def __init__(self, now_s: Callable[[], float]) -> None:
        self._now_s, self._splitter = now_s, PacketSplitter()
        self.sensed: deque[tuple[float, Sensors]] = deque(maxlen=64)
        self.image: tuple[float, bytes] | None = None
        self.sensor_packets = self.images = 0
        self.problem: str | None = None
        """Once it is set, the connection is of no more use."""

    def feed(self, chunk: bytes) -> list[bytes | None]:
        try:
            for packet in self._splitter.feed(chunk) if self.problem is None else ():
                if packet[0] == SENSORS:
                    self.sensed.append((self._now_s(), parse_sensors(packet)))
                    self.sensor_packets += 1
                elif packet[0] == IMAGE:
                    self.image, self.images = (self._now_s(), packet), self.images + 1
        except DeviceError as error:
            self.problem = str(error)
        return [b"."]

    def steps_a_second(self) -> list[float]:
        """Packets come unevenly, so this looks back over several."""
        now_s, newest = self.sensed[-1]
        earlier = (each for each in reversed(self.sensed) if now_s - each[0] >= _SPEED_WINDOW_S)
        then_s, before = next(earlier, (now_s - 1.0, newest))
        return [wrapped(a - b, 16) / (now_s - then_s) for a, b in zip(newest.steps, before.steps, strict=True)]

    def is_still(self) -> bool:
        return len(self.sensed) > 1 and self.sensed[-1][1].steps == self.sensed[-2][1].steps

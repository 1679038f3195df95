"""An e-puck2 on Wi-Fi, as a body."""

from collections.abc import Callable, Mapping

import numpy as np

from evotick_drivers.robots.drive_scale import drive_values
from evotick_drivers.robots.driver import Needs, RobotBody, wanted_extras
from evotick_drivers.robots.epuck import MODEL
from evotick_drivers.robots.epuck2.protocol import WANTS_IMAGE, WANTS_SENSORS, command_packet, parse_image
from evotick_drivers.robots.epuck2.stream import Stream
from evotick_drivers.transport.address import Address
from evotick_drivers.transport.backoff import first_answer
from evotick_drivers.transport.link import Link
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import FRAME_CHANNEL, Channel, Clock, Command, Reading
from evotick_runtime.wheeled import PIXEL_NAMES, WHEEL_CHANNELS, WHEEL_SPEED_CHANNELS, WHEEL_SPEED_NAMES, levels

NAME = "epuck2"
_TIMEOUT_S, _CAMERA_TIMEOUT_S = 0.2, 0.4
_LINE_ROWS, _JPEG_QUALITY = slice(56, 64), 85


class Epuck2(RobotBody):
    commands = WHEEL_CHANNELS
    shown_senses = (*MODEL.sensors, *WHEEL_SPEED_NAMES)

    def __init__(self, address: Address, needs: Needs) -> None:
        self.full_drive: int = MODEL.scale.chosen(address, needs.top_speed_cm_s, NAME)
        self._films = bool(wanted_extras(address, {"camera": PIXEL_NAMES}, needs.channels, NAME))
        self._wants, self._in_lockstep = WANTS_SENSORS | WANTS_IMAGE * self._films, needs.in_lockstep
        names = [*MODEL.channels_of(MODEL.proximity), *MODEL.channels_of(MODEL.light), *PIXEL_NAMES * self._films]
        self.senses = [*levels(names), *WHEEL_SPEED_CHANNELS, *[Channel(FRAME_CHANNEL)] * self._films]
        timeout_s = _CAMERA_TIMEOUT_S if self._films else _TIMEOUT_S
        self._link = Link("robot", address, max_frame_bytes=0, timeout_s=timeout_s, framer=self._new_stream)
        self._jpeg: bytes | None = None
        self._seen: dict[str, Reading] = {}
        self._frames, self._is_at_rest = 0, False

    async def connect(self, clock: Clock) -> None:
        self._clock = clock
        await self._link.open()
        advice = "Check that it is an e-puck2 with the Wi-Fi firmware, and that its selector is at 15."
        await first_answer(self.sense, advice)

    async def sense(self) -> Mapping[str, Reading]:
        async with self._link.call():
            if self._sent_after is None:  # It says nothing until it has had a command, and a stop is the least.
                self._send(0, 0)
            await self._until(self._is_fresh)
        taken_s, sensors = self._stream.sensed[-1]
        own = dict(zip(MODEL.proximity.channels, map(MODEL.proximity.level, sensors.proximity), strict=True))
        own |= zip(MODEL.light.channels, map(MODEL.light.level, sensors.light), strict=True)
        speeds = (each / self.full_drive for each in self._stream.steps_a_second())
        sensed = MODEL.pooled(own) | own | dict(zip(WHEEL_SPEED_NAMES, speeds, strict=True))
        self._look()
        return {name: Reading(value, taken_s) for name, value in sensed.items()} | self._seen

    async def drive(self, command: Command) -> None:
        async with self._link.call():
            # It takes one command for each packet that it sends. Any more would queue, and be obeyed late.
            await self._until(self._has_answered)
            self._is_at_rest = False
            self._send(*drive_values(command, self.full_drive))
            if self._in_lockstep:
                await self._until(self._has_answered)

    async def stop(self) -> None:
        """Nothing is acknowledged, so the proof is that its wheels' steps stand still."""
        async with self._link.call():
            if self._in_lockstep or not self._is_at_rest or self._sent_after is None:
                self._send(0, 0)
                await self._until(lambda: self._has_answered() and (self._in_lockstep or self._stream.is_still()))
                self._is_at_rest = True

    def halt(self) -> None:
        self._link.send_from_thread(command_packet(self._wants, 0, 0))

    async def close(self) -> None:
        await self._link.close()

    def take_jpeg(self) -> bytes | None:
        jpeg, self._jpeg = self._jpeg, None
        return jpeg

    def _new_stream(self, _max_frame_bytes: int) -> Stream:
        self._stream = Stream(lambda: self._clock.now_s())
        self._sent_after: int | None = None
        self._images_seen = 0
        return self._stream

    def _send(self, left: int, right: int) -> None:
        self._link.send(command_packet(self._wants, left, right))
        self._sent_after = self._stream.sensor_packets

    def _has_answered(self) -> bool:
        """It is false until it has proved, on this connection, that it is an e-puck2."""
        return self._stream.sensor_packets > (self._sent_after or 0)

    def _is_fresh(self) -> bool:
        sensed = self._stream.sensed
        return bool(sensed) and (self._in_lockstep or self._clock.now_s() - sensed[-1][0] < self._link.timeout_s)

    async def _until(self, is_so: Callable[[], bool]) -> None:
        while not (self._stream.problem or is_so()):
            await self._link.receive()
        if problem := self._stream.problem:
            await self._link.hang_up(command_packet(self._wants, 0, 0))
            raise DeviceError(f"{self._link.name} is garbled: {problem}")

    def _look(self) -> None:
        """The middle rows of the image, in grey, make a line camera."""
        if not self._films or self._stream.image is None or self._stream.images == self._images_seen:
            return
        import simplejpeg

        (taken_s, packet), self._images_seen = self._stream.image, self._stream.images
        image, self._frames = parse_image(packet), self._frames + 1
        self._jpeg = bytes(simplejpeg.encode_jpeg(image, _JPEG_QUALITY))
        line = image[_LINE_ROWS].mean(axis=(0, 2)) / 255
        shades = np.repeat(line, len(PIXEL_NAMES)).reshape(len(PIXEL_NAMES), -1).mean(axis=1).clip(0, 1).tolist()
        self._seen = {name: Reading(shade, taken_s) for name, shade in zip(PIXEL_NAMES, shades, strict=True)}
        self._seen[FRAME_CHANNEL] = Reading(self._frames, taken_s)

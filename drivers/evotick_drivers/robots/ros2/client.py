"""A ROS 2 robot as a body."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from evotick_drivers.robots.drive_scale import drive_values
from evotick_drivers.robots.driver import Needs, RobotBody
from evotick_drivers.robots.ros2 import messages, model
from evotick_drivers.robots.ros2.base import DISCOVERY_S, STILL, TIMEOUT_S, Base, until
from evotick_drivers.robots.ros2.graph import graph_of
from evotick_drivers.robots.ros2.node import SENSOR_QOS, newest
from evotick_drivers.robots.ros2.scans import levels_of
from evotick_drivers.transport.address import Address
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Clock, Command, Reading
from evotick_runtime.safety import check_reading
from evotick_runtime.wheeled import WHEEL_CHANNELS, WHEEL_SPEED_CHANNELS, WHEEL_SPEED_NAMES, levels

_ODOMETRY_S, _LOCKSTEP_S = 2.0, 20.0
_FASTEST_CM_S = 1000.0


class RosRobot(RobotBody):
    """A reading is timed by its arrival, because the robot's clock may not agree with ours."""

    commands = WHEEL_CHANNELS

    def __init__(self, address: Address, needs: Needs) -> None:
        self._graph, self._in_lockstep = graph_of(address), needs.in_lockstep
        self.full_drive: int = model.SCALE.chosen(address, needs.top_speed_cm_s, model.NAME)
        self._top_speed_cm_s = self.full_drive / 10
        self._wheel_base_cm = address.number("wheel_base_cm", needs.wheel_base_cm or model.WHEEL_BASE_CM)
        pooling = needs.lidar or model.POOLING
        self._pooling = pooling._replace(curve=pooling.curve or model.POOLING.curve)
        self._needs_odometry = "odom" in address.options or bool({*needs.channels} & {*WHEEL_SPEED_NAMES})
        self._timeout_s, self._discovery_s = (address.number("timeout", each) for each in (TIMEOUT_S, DISCOVERY_S))
        self.senses = (*levels(self._pooling.channels), *WHEEL_SPEED_CHANNELS)
        self._base: Base | None = None
        self._readers: dict[str, Any] = {}
        self._readings: dict[str, Reading] = {}
        self._arrivals_s: dict[str, float] = {}
        self._stamps: dict[str, Any] = {}
        self._outdated: dict[str, Any] = {}

    async def connect(self, clock: Clock) -> None:
        self._clock, self._base = clock, (base := Base(self._graph))
        for topic, message in (("scan", messages.LaserScan), ("odom", messages.Odometry)):
            on_news = partial(_note_time, self._arrivals_s, topic, clock)
            self._readers[topic] = base.node.reader(getattr(self._graph, topic), message, SENSOR_QOS, on_news)
        try:
            await base.find(self._discovery_s)
            await self._until_news("scan", self._discovery_s)
            if self._needs_odometry:
                await self._until_news("odom", self._discovery_s)
        except DeviceError as error:
            error.add_note(
                "Check that the robot's nodes are running, and the namespace, ?domain= and ?peer= in the URL."
            )
            raise
        with suppress(DeviceError):
            await self._until_news("odom", _ODOMETRY_S)
        if "odom" not in self._stamps:
            del self._readers["odom"]
            self.senses = levels(self._pooling.channels)

    async def sense(self) -> Mapping[str, Reading]:
        for topic in self._readers if self._in_lockstep else ():
            await self._until_news(topic, _LOCKSTEP_S)
        self._look()
        if self._in_lockstep:  # Time passes only when it is driven, so nothing is old.
            return {name: Reading(each.value, self._clock.now_s()) for name, each in self._readings.items()}
        return dict(self._readings)

    async def drive(self, command: Command) -> None:
        assert self._base
        left, right = (mm_s / 10 for mm_s in drive_values(command, self.full_drive))
        self._outdated = dict(self._stamps)
        self._base.send(messages.twist_of(left, right, self._wheel_base_cm))
        await self._stepped()

    async def stop(self) -> None:
        assert self._base
        self._outdated = dict(self._stamps)
        await self._base.stop(self._timeout_s)
        await self._stepped()

    def halt(self) -> None:
        assert self._base
        self._base.send(STILL)

    async def close(self) -> None:
        self._readers.clear()
        if self._base:
            self._base.close()

    async def _stepped(self) -> None:
        if self._in_lockstep:
            await self._until_news("scan", _LOCKSTEP_S)

    async def _until_news(self, topic: str, within_s: float) -> None:
        def has_news() -> bool:
            self._look()
            return self._stamps.get(topic) != self._outdated.get(topic)

        await until(has_news, within_s, f"nothing came on {getattr(self._graph, topic)} within {within_s:g} s")

    def _look(self) -> None:
        for topic, reader in self._readers.items():
            if (taken_s := self._arrivals_s.pop(topic, None)) is not None and (message := newest(reader)):
                sensed = levels_of(message, self._pooling) if topic == "scan" else self._wheel_speeds(message)
                self._readings |= {name: Reading(value, taken_s) for name, value in sensed.items()}
                self._stamps[topic] = message.header.stamp

    def _wheel_speeds(self, odometry: messages.Odometry) -> dict[str, float]:
        speeds = dict(
            zip(WHEEL_SPEED_NAMES, messages.wheels_cm_s(odometry.twist.twist, self._wheel_base_cm), strict=True)
        )
        for name, speed_cm_s in speeds.items():
            check_reading(name, speed_cm_s, -_FASTEST_CM_S, _FASTEST_CM_S)
        return {name: speed_cm_s / self._top_speed_cm_s for name, speed_cm_s in speeds.items()}


def _note_time(arrivals_s: dict[str, float], topic: str, clock: Clock) -> None:
    arrivals_s[topic] = clock.now_s()

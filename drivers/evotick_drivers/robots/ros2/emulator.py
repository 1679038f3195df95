"""Serve a wheeled body with a lidar as a TurtleBot 3 on Jazzy. Like the real one, it has no command timeout."""

import asyncio
import math
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from itertools import count, takewhile
from typing import Any

import numpy as np

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.emulated_body import EmulatedBody, with_options
from evotick_drivers.robots.ros2 import messages, model
from evotick_drivers.robots.ros2.graph import Graph
from evotick_drivers.robots.ros2.node import COMMAND_QOS, SENSOR_QOS, Node, newest
from evotick_drivers.transport.faults import FaultInjector
from evotick_drivers.transport.serving import LOOPBACK
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body
from evotick_runtime.perception.lidar import BEAM_PREFIX
from evotick_runtime.process.stopping import cancel_all
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

DOMAIN = 97
"""Not the usual one, so that it keeps out of a user's own graph."""
_PUBLISH_EVERY_S, _POLL_S = 0.05, 0.001


class RosEmulator:
    def __init__(self, body: Body, emulation: Emulation) -> None:
        if emulation.serial or emulation.port:
            raise InputError("a ROS robot has no serial link and no port of its own; leave those out")
        self._injector, self._wheel_base_cm = (
            emulation.injector or FaultInjector(),
            emulation.wheel_base_cm or model.WHEEL_BASE_CM,
        )
        self._speeds_mm_s, self._news = (0.0, 0.0), asyncio.Event()
        full_drive = model.SCALE.for_speed(emulation.top_speed_cm_s)
        self._body = EmulatedBody(body, full_drive, emulation.lockstep_s, lambda _now_s: self._speeds_mm_s)

    @asynccontextmanager
    async def serve(self) -> AsyncIterator[str]:
        namespace = f"evotick_{secrets.token_hex(4)}"
        graph = Graph(f"/{namespace}/scan", f"/{namespace}/odom", f"/{namespace}/cmd_vel", DOMAIN, LOOPBACK, "")
        node, options = Node(graph), {"domain": DOMAIN, "peer": LOOPBACK} | model.SCALE.options(self._body.full_drive)
        async with self._body.moving():
            if not _ranges_m(await self._body.levels()):
                raise InputError(f'an emulated {model.NAME} needs a lidar: robot.sensors = [{{ kind = "lidar" }}]')
            tasks = [asyncio.create_task(each(node, graph)) for each in (self._obey, self._publish)]
            try:
                yield with_options(f"{model.SCHEME}://{namespace}", options)
            finally:
                await cancel_all(*tasks)

    async def _obey(self, node: Node, graph: Graph) -> None:
        commands = node.reader(graph.cmd_vel, messages.TwistStamped, COMMAND_QOS)
        while True:
            if message := newest(commands):
                left, right = np.nan_to_num(messages.wheels_cm_s(message.twist, self._wheel_base_cm)).tolist()
                self._speeds_mm_s = 10 * left, 10 * right
                await self._body.commanded()
                if self._body.in_lockstep:
                    self._news.set()
            await asyncio.sleep(_POLL_S)

    async def _publish(self, node: Node, graph: Graph) -> None:
        scans = node.writer(graph.scan, messages.LaserScan, SENSOR_QOS)
        odometry = node.writer(graph.odom, messages.Odometry, SENSOR_QOS)
        while True:
            self._news.clear()
            levels, stamp_s = await self._body.levels(), self._body.now_s() if self._body.in_lockstep else time.time()
            odometry.write(self._odometry(levels, stamp_s))
            with suppress(ConnectionResetError):  # There is no connection to lose, so only this scan is lost.
                scans.write(_scan(await self._over_a_bad_link(_ranges_m(levels)), stamp_s))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _PUBLISH_EVERY_S)

    async def _over_a_bad_link(self, ranges_m: list[float]) -> Any:
        arrived = bytearray()

        async def write(data: bytes) -> None:
            arrived.extend(data)

        await self._injector.deliver(np.array(ranges_m, np.float32).tobytes(), write)
        return np.frombuffer(arrived, np.float32).tolist()

    def _odometry(self, levels: Mapping[str, float], stamp_s: float) -> messages.Odometry:
        """It has the wheels' speeds, and no pose."""
        left, right = (levels.get(name, 0.0) * self._body.full_drive / 10 for name in WHEEL_SPEED_NAMES)
        twist = messages.TwistWithCovariance(messages.twist_of(left, right, self._wheel_base_cm))
        return messages.Odometry(messages.header_at(stamp_s, "odom"), "base_link", messages.PoseWithCovariance(), twist)


def _ranges_m(levels: Mapping[str, float]) -> list[float]:
    return [levels[name] / 100 for name in takewhile(levels.__contains__, (f"{BEAM_PREFIX}{n}" for n in count()))]


def _scan(ranges_m: list[float], stamp_s: float) -> messages.LaserScan:
    """The body has already left out the echoes that are too near or too far."""
    header, step_rad = messages.header_at(stamp_s, "base_scan"), math.tau / len(ranges_m)
    return messages.LaserScan(
        header, 0.0, math.tau - step_rad, step_rad, 0.0, _PUBLISH_EVERY_S, 0.0, 100.0, ranges_m, []
    )

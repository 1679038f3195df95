"""Tell a ROS robot's base how to move."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from cyclonedds.core import DDSException

from evotick_drivers.robots.ros2 import messages
from evotick_drivers.robots.ros2.graph import TWISTS, Graph
from evotick_drivers.robots.ros2.node import COMMAND_QOS, Node
from evotick_runtime.errors import DeviceError, InputError

DISCOVERY_S, TIMEOUT_S = 10.0, 0.2
_POLL_S = 0.001


class Base:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._is_stamped = graph, False
        self._writer: Any = None
        self.node = Node(graph)

    async def find(self, within_s: float) -> None:
        """Wait for a subscriber, and learn which kind of message it wants. Nothing is sent."""
        graph = self._graph
        if self._writer is None:
            await until(lambda: self.node.types_wanted_on(graph.cmd_vel), within_s, self._unheard())
            wanted = self.node.types_wanted_on(graph.cmd_vel)
            if len(choices := wanted & {*([graph.twist] if graph.twist else TWISTS)}) != 1:
                advice = "choose with ?twist=" if choices else f"we can send {graph.twist or ' or '.join(TWISTS)}"
                raise InputError(f"{graph.cmd_vel} is read as {' and as '.join(sorted(wanted))}; {advice}")
            self._is_stamped = "TwistStamped" in choices
            self._writer = self.node.writer(graph.cmd_vel, getattr(messages, choices.pop()), COMMAND_QOS)
        await until(self._writer.get_matched_subscriptions, within_s, self._unheard())

    def send(self, twist: messages.Twist) -> None:
        """From any thread."""
        if self._writer is None or not self._writer.get_matched_subscriptions():
            raise DeviceError(self._unheard())
        stamped = messages.TwistStamped(messages.header_at(time.time(), "base_link"), twist)
        try:
            self._writer.write(stamped if self._is_stamped else twist)
        except DDSException as error:
            raise DeviceError(f"cannot publish on {self._graph.cmd_vel}: {error}") from None

    async def stop(self, within_s: float) -> None:
        self.send(STILL)
        await until(self._is_acknowledged, within_s, f"a stop on {self._graph.cmd_vel} was not acknowledged")

    def close(self) -> None:
        self._writer = None
        vars(self).pop("node", None)

    def _is_acknowledged(self) -> bool:
        # Cyclone's own wrapper fails on a timeout.
        return bool(self._writer._wait_for_acks(self._writer._ref, 0) == 0)

    def _unheard(self) -> str:
        return f"nothing subscribes to {self._graph.cmd_vel} in ROS domain {self._graph.domain}"


STILL = messages.twist_of(0.0, 0.0, 1.0)


async def until(is_so: Callable[[], object], within_s: float, problem: str) -> None:
    give_up_s = time.monotonic() + within_s
    while not is_so():
        if time.monotonic() >= give_up_s:
            raise DeviceError(problem)
        await asyncio.sleep(_POLL_S)

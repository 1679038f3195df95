"""Publish and subscribe as a ROS 2 node would."""

import os
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsSubscription
from cyclonedds.core import DDSException, InstanceState, Listener, Policy, Qos
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from evotick_drivers.robots.ros2.graph import Graph
from evotick_drivers.transport.serving import LOOPBACK
from evotick_runtime.errors import DeviceError, InputError

_LAST_ONLY = Policy.History.KeepLast(1)
SENSOR_QOS = Qos(Policy.Reliability.BestEffort, _LAST_ONLY)
"""A reliable reader would get nothing from a sensor."""
COMMAND_QOS = Qos(Policy.Reliability.Reliable(max_blocking_time=0), _LAST_ONLY)
"""So an old command is never sent again."""
_MAX_ENDPOINTS = 10_000
# Cyclone cannot read the type information of Fast DDS (vendor 1.15) from Kilted on, and then drops the topic.
_ANY_NETWORK = "<Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>"
_ONLY_LOOPBACK = (
    f'<General><Interfaces><NetworkInterface address="{LOOPBACK}"/></Interfaces>'
    "<AllowMulticast>false</AllowMulticast></General>"
)
_PEER = (
    "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>60</MaxAutoParticipantIndex>"
    '<Peers><Peer address="{}"/></Peers></Discovery>'
)
_DOMAINS: WeakValueDictionary[int, Any] = WeakValueDictionary()
"""A process can join each only once."""


class Node:
    """It leaves the graph when it, its readers and its writers are no longer referred to."""

    def __init__(self, graph: Graph) -> None:
        try:
            self._domain = _domain_of(graph)
            self._participant = DomainParticipant(graph.domain)
        except DDSException as error:
            raise DeviceError(f"cannot join ROS domain {graph.domain}: {error}. Check the network is up") from None
        self._subscriptions = BuiltinDataReader(self._participant, BuiltinTopicDcpsSubscription)

    def reader(self, topic: str, message: type, qos: Any, on_news: Callable[[], None] | None = None) -> Any:
        """`on_news` is called from another thread."""
        listener = Listener(on_data_available=lambda _reader: on_news()) if on_news else None
        return DataReader(self._participant, self._topic(topic, message), qos, listener)

    def writer(self, topic: str, message: type, qos: Any) -> Any:
        return DataWriter(self._participant, self._topic(topic, message), qos)

    def types_wanted_on(self, topic: str) -> set[str]:
        """By their short names. A writer of any other type would reach nobody, and not be told."""
        return {
            each.type_name.rpartition("::")[2].removesuffix("_")
            for each in self._subscriptions.read(_MAX_ENDPOINTS)
            if each.sample_info.instance_state == InstanceState.Alive and each.topic_name == f"rt{topic}"
        }

    def _topic(self, topic: str, message: type) -> Any:
        return Topic(self._participant, f"rt{topic}", message)

    def __del__(self) -> None:
        # Cyclone must see the domain go last.
        vars(self).pop("_subscriptions", None)
        vars(self).pop("_participant", None)


def newest(reader: Any) -> Any:
    """The sample that has come since the last call, or None. News of a writer's leaving is no sample."""
    return next((each for each in reversed(reader.take(2)) if each.sample_info.valid_data), None)


def _domain_of(graph: Graph) -> Any:
    if (domain := _DOMAINS.get(graph.domain)) is None:
        ours = _ANY_NETWORK + _ONLY_LOOPBACK * (graph.peer == LOOPBACK) + _PEER.format(graph.peer) * bool(graph.peer)
        config = ",".join(
            filter(None, [os.environ.get("CYCLONEDDS_URI"), f"<CycloneDDS><Domain>{ours}</Domain></CycloneDDS>"])
        )
        _DOMAINS[graph.domain] = domain = Domain(graph.domain, config)
        domain.peer = graph.peer
    if domain.peer != graph.peer:
        raise InputError(f"this program is already in ROS domain {graph.domain}, with another ?peer=")
    return domain

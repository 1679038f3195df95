"""Where in a ROS graph a URL says that the robot is. No I/O here."""

import os
import re
from typing import NamedTuple

from evotick_drivers.transport.address import Address
from evotick_drivers.transport.serving import LOOPBACK
from evotick_runtime.errors import InputError

TOPICS = ("scan", "odom", "cmd_vel")
TWISTS = ("Twist", "TwistStamped")
OPTIONS = (*TOPICS, "domain", "peer", "twist")
MAX_DOMAIN = 232
_NAME = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")


class Graph(NamedTuple):
    scan: str
    odom: str
    cmd_vel: str
    """Whole names, such as `/robot1/scan`."""
    domain: int
    peer: str
    """A host to look for it at, where multicast does not reach. With loopback, nothing leaves this computer."""
    twist: str
    """One of `TWISTS`, or empty for whichever the robot wants."""


def graph_of(address: Address) -> Graph:
    """What the URL leaves out comes from the environment variables that ROS itself reads."""
    options, namespace = address.options, address.place.strip("/")
    topics = [_whole_name(namespace, options.get(topic, topic), address) for topic in TOPICS]
    is_local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() == "LOCALHOST"
    is_local |= os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    peer, twist = options.get("peer", LOOPBACK * is_local), options.get("twist", "")
    if not re.fullmatch(r"[A-Za-z0-9.-]*", peer):
        raise InputError(f"peer in {address.url} must be a host's name or address, not {peer!r}")
    if twist not in ("", *TWISTS):
        raise InputError(f"twist in {address.url} must be {' or '.join(TWISTS)}, not {twist!r}")
    domain = address.whole_number("domain", 0, MAX_DOMAIN)
    if domain is None:
        usual = Address("the environment", "", None, {"ROS_DOMAIN_ID": os.environ.get("ROS_DOMAIN_ID") or "0"})
        domain = usual.whole_number("ROS_DOMAIN_ID", 0, MAX_DOMAIN) or 0
    return Graph(topics[0], topics[1], topics[2], domain, LOOPBACK if peer == "localhost" else peer, twist)


def _whole_name(namespace: str, topic: str, address: Address) -> str:
    name = topic if topic.startswith("/") else f"/{namespace}/{topic}" if namespace else f"/{topic}"
    if address.port is not None or not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} is not the name of a ROS topic. In {address.url}, what follows ros2:// is the robot's "
            "namespace, or nothing; a host goes in ?peer="
        )
    return name

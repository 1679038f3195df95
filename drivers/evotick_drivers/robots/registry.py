"""The kinds of robot, and the URLs that name them."""

import re
from importlib import import_module
from urllib.parse import unquote

from evotick_drivers.robots.driver import Driver
from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.own_class import CLASS_PATH, OwnClassDriver
from evotick_drivers.robots.sercom.driver import SercomDriver
from evotick_drivers.robots.sercom.models import DEFAULT_MODEL, MODELS
from evotick_drivers.transport.address import LINK_SCHEMES, Address, parse_address
from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins

_OTHER_PROTOCOLS = ("epuck2", "ros2", "rover", "thymio")


def drivers() -> dict[str, Driver]:
    """Ours, a plug-in's, and any that a script defines."""
    for package in _OTHER_PROTOCOLS:  # Each defines its driver as it is imported.
        import_module(f"{__package__}.{package}.driver")
    models = {name: each for name, each in (plugins("protocols") | MODELS).items() if isinstance(each, RobotModel)}
    return {name: cls() for name, cls in Driver.defined.items()} | {
        name: SercomDriver(each) for name, each in models.items()
    }


def find_driver(name: str) -> Driver:
    if name not in (known := {name: SercomDriver(MODELS[name])} if name in MODELS else drivers()):
        raise InputError(f"unknown robot model {name!r}; the models are {', '.join(sorted(known))}")
    return known[name]


def parse_robot_url(url: str) -> tuple[Address, Driver]:
    if CLASS_PATH.fullmatch(url) and url.partition(":")[0] not in LINK_SCHEMES:
        return Address(url, url, None, {}), OwnClassDriver(url)
    scheme, named = url.partition(":")[0].lower(), re.search(r"[?&]model=([^&#]*)", url)
    by_scheme = [] if scheme in LINK_SCHEMES else [each for each in drivers().values() if scheme in each.schemes]
    driver = find_driver(unquote(named[1])) if named else next(iter(by_scheme), find_driver(DEFAULT_MODEL))
    return parse_address(url, ["model", *driver.options], driver.schemes), driver

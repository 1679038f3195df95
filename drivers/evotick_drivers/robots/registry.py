"""The kinds of robot, and the URLs that name them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evotick_drivers.robots import epuck, khepera, kjunior, koala
from evotick_drivers.robots.model import RobotModel
from evotick_drivers.transport.address import Address, parse_address
from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins
from evotick_runtime.wheeled import IR_NAMES, direction_of

_BUILT_IN = (kjunior.MODEL, khepera.MODEL, koala.MODEL, epuck.MODEL)
MODELS: dict[str, RobotModel] = {model.name: model for model in _BUILT_IN}
DEFAULT_MODEL = kjunior.MODEL.name
_SENSOR = re.compile(r"(ir_[a-z0-9_]{1,40}):(-?[0-9]{1,3}(?:\.[0-9]+)?(?:e-[0-9]+)?)")


def find_model(name: str) -> RobotModel:
    known = MODELS if name in MODELS else MODELS | plugins("protocols")
    if name not in known:
        raise InputError(f"unknown robot model {name!r}; the models are {', '.join(known)}")
    return known[name]


def parse_robot_url(url: str) -> tuple[Address, RobotModel]:
    address = parse_address(url, ["model", "with", "full_drive", "sensors"])
    model = find_model(address.options.get("model", DEFAULT_MODEL))
    return address, with_sensors(model, address.options["sensors"]) if "sensors" in address.options else model


def sensors_option(names: Sequence[str], angles_deg: Sequence[float]) -> str:
    """What `with_sensors` reads."""
    return ",".join(f"{name}:{angle_deg:g}" for name, angle_deg in zip(names, angles_deg, strict=True))


def with_sensors(model: RobotModel, option: str) -> RobotModel:
    """A robot that speaks this model's protocol, and has other proximity sensors."""
    found = [_SENSOR.fullmatch(text) for text in option.split(",")]
    sensors = {each[1]: IR_NAMES[direction_of(float(each[2]))] for each in found if each}
    if len(sensors) < len(found):
        raise InputError(f"sensors={option} must list different names with their angles, like ir_a:45,ir_b:-45")
    return replace(model, sensors=sensors)

"""The robots that speak this protocol."""

import re
from collections.abc import Mapping
from dataclasses import replace

from evotick_drivers.robots import epuck, khepera, kjunior, koala
from evotick_drivers.robots.model import RobotModel
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import IR_NAMES, direction_of

_BUILT_IN = (kjunior.MODEL, khepera.MODEL, koala.MODEL, epuck.MODEL)
MODELS: dict[str, RobotModel] = {model.name: model for model in _BUILT_IN}
DEFAULT_MODEL = kjunior.MODEL.name
_SENSOR = re.compile(r"(ir_[a-z0-9_]{1,40}):(-?[0-9]{1,3}(?:\.[0-9]+)?(?:e-[0-9]+)?)")


def sensors_option(angles_deg: Mapping[str, float]) -> str:
    """What `with_sensors` reads."""
    return ",".join(f"{name}:{angle_deg:g}" for name, angle_deg in angles_deg.items())


def with_sensors(model: RobotModel, option: str | None) -> RobotModel:
    """A robot that speaks this model's protocol, and has other proximity sensors."""
    if option is None:
        return model
    found = [_SENSOR.fullmatch(text) for text in option.split(",")]
    sensors = {each[1]: IR_NAMES[direction_of(float(each[2]))] for each in found if each}
    if len(sensors) < len(found):
        raise InputError(f"sensors={option} must list different names with their angles, like ir_a:45,ir_b:-45")
    return replace(model, sensors=sensors)

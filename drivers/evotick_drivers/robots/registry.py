"""The kinds of robot, and the URLs that name them."""

from evotick_drivers.address import Address, parse_address
from evotick_drivers.robots import epuck, khepera, kjunior, koala
from evotick_drivers.robots.model import RobotModel
from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins

_BUILT_IN = (kjunior.MODEL, khepera.MODEL, koala.MODEL, epuck.MODEL)
MODELS: dict[str, RobotModel] = {model.name: model for model in _BUILT_IN}
DEFAULT_MODEL = kjunior.MODEL.name


def find_model(name: str) -> RobotModel:
    known = MODELS if name in MODELS else MODELS | plugins("protocols")
    if name not in known:
        raise InputError(f"unknown robot model {name!r}; the models are {', '.join(known)}")
    return known[name]


def parse_robot_url(url: str) -> tuple[Address, RobotModel]:
    address = parse_address(url, ["model", "with", "full_drive"])
    return address, find_model(address.options.get("model", DEFAULT_MODEL))

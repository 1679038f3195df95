"""A plain or async function as a controller."""

from collections.abc import Awaitable, Callable

from evotick_runtime.errors import InputError
from evotick_runtime.seam import Command, Controller, Observation

ControlFunction = Callable[[Observation], Command | Awaitable[Command]]


class FunctionController(Controller):
    def __init__(self, function: ControlFunction) -> None:
        self._function = function

    def act(self, observation: Observation) -> Command | Awaitable[Command]:
        return self._function(observation)


def as_controller(controller: Controller | ControlFunction) -> Controller:
    if isinstance(controller, Controller):
        return controller
    if callable(controller) and not isinstance(controller, type):
        return FunctionController(controller)
    raise InputError(
        f"{controller!r} is not a controller; pass a function of one observation, or a Controller instance"
    )

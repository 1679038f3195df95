"""A user's own `Body`, named as `module:Class` in place of a URL."""

import importlib
import inspect
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from evotick_drivers.robots.driver import Driver, Needs, RobotBody
from evotick_drivers.transport.address import Address
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock, Reading

CLASS_PATH = re.compile(r"(?P<file>.+)\.py:(?P<name>[^\W\d]\w*)|(?P<module>[^\W\d][\w.]*):(?P<attribute>[^\W\d]\w*)")
_CHECK_PERIOD_S = 0.1


class OwnClassDriver(Driver):
    """As the class has a name, the guard process can make a second one, to stop the robot with."""

    def __init__(self, path: str) -> None:
        self.name = path
        found = CLASS_PATH.fullmatch(path)
        assert found
        file = Path(found["file"] or "").expanduser().absolute()
        self._folder, self._module = (file.parent, file.name) if found["file"] else (file, found["module"])
        self._class_name = found["name"] or found["attribute"]

    def open(self, address: Address, needs: Needs) -> RobotBody:
        if str(self._folder) not in sys.path:
            sys.path.append(str(self._folder))
        try:
            module = importlib.import_module(self._module)
        except ModuleNotFoundError as error:
            raise InputError(f"cannot load the robot {self.name}: {error}") from None
        if not (isinstance(own := getattr(module, self._class_name, None), type) and issubclass(own, Body)):
            raise InputError(f"{module.__file__} has no subclass of evotick.Body that is named {self._class_name}")
        try:
            inspect.signature(own).bind()
        except TypeError as error:
            raise InputError(f"{self.name} must be made with no arguments, but it is {error}") from None
        if inspect.isabstract(own):
            raise InputError(f"{self.name} must have the methods {' and '.join(sorted(own.__abstractmethods__))}")
        body = own()
        if not (hasattr(body, "senses") and hasattr(body, "commands")):
            raise InputError(f"{self.name} must list its `senses` and its `commands`")
        return body if isinstance(body, RobotBody) else _Adopted(body)


class _Adopted(WrappedBody, RobotBody):
    """A plain body connects as it starts. `check` and the guard start no run, so it starts when they first use it."""

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self._is_started = False

    async def connect(self, clock: Clock) -> None:
        self._clock = clock

    async def start(self, clock: Clock, period_s: float) -> None:
        await super().start(clock, period_s)
        self._is_started, self.stops_by_itself = True, getattr(self._body, "stops_by_itself", False)

    async def sense(self) -> Mapping[str, Reading]:
        await self._start_if_need_be()
        return await super().sense()

    async def stop(self) -> None:
        await self._start_if_need_be()
        await super().stop()

    async def _start_if_need_be(self) -> None:
        if not self._is_started:
            await self.start(self._clock, _CHECK_PERIOD_S)

"""The driver of ROS 2 robots. Its other modules need the extra `ros`, so they are imported late."""

from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from evotick_drivers.robots.driver import Driver, Emulation, Needs, RobotBody
from evotick_drivers.robots.ros2 import model
from evotick_drivers.robots.ros2.graph import OPTIONS, graph_of
from evotick_drivers.transport.address import Address
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body

if TYPE_CHECKING:
    from evotick_drivers.robots.ros2.base import Base

_STOP_S = 2.0


class RosDriver(Driver):
    name, schemes, scale = model.NAME, (model.SCHEME,), model.SCALE
    options = (*OPTIONS, "full_drive", "wheel_base_cm")
    carries_lidar = True
    _base: "Base | None" = None

    def open(self, address: Address, needs: Needs) -> RobotBody:
        _require_dds()
        from evotick_drivers.robots.ros2.client import RosRobot

        return RosRobot(address, needs)

    async def prepare_to_stop(self, address: Address) -> None:
        """Finding a robot takes a second or more, in which it would drive on."""
        from evotick_drivers.robots.ros2.base import DISCOVERY_S, Base

        self._base = self._base or Base(graph_of(address))
        await self._base.find(DISCOVERY_S)

    async def stop(self, address: Address) -> None:
        await self.prepare_to_stop(address)
        assert self._base
        await self._base.stop(_STOP_S)

    def emulate(self, body: Body, emulation: Emulation) -> AbstractAsyncContextManager[str]:
        _require_dds()
        from evotick_drivers.robots.ros2.emulator import RosEmulator

        return RosEmulator(body, emulation).serve()


def _require_dds() -> None:
    if find_spec("cyclonedds") is None:
        raise InputError('a ROS 2 robot needs Cyclone DDS; in evotick\'s folder, run pip install ".[ros]"')

"""The e-puck2's driver."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Driver, Emulation, Needs, RobotBody
from evotick_drivers.robots.epuck import MODEL
from evotick_drivers.robots.epuck2.client import NAME, Epuck2
from evotick_drivers.robots.epuck2.emulator import Epuck2Emulator
from evotick_drivers.transport.address import Address
from evotick_runtime.interfaces import Body


class Epuck2Driver(Driver):
    name, schemes, options, scale = NAME, ("tcp",), ("full_drive", "with"), MODEL.scale

    def open(self, address: Address, needs: Needs) -> RobotBody:
        return Epuck2(address, needs)

    def emulate(self, body: Body, emulation: Emulation) -> AbstractAsyncContextManager[str]:
        return Epuck2Emulator(body, emulation).serve()

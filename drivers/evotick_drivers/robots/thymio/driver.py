"""The Thymio's driver."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Driver, Emulation, Needs, RobotBody
from evotick_drivers.robots.thymio import model
from evotick_drivers.robots.thymio.client import Thymio
from evotick_drivers.robots.thymio.emulator import ThymioEmulator
from evotick_drivers.transport.address import Address
from evotick_runtime.interfaces import Body


class ThymioDriver(Driver):
    name, options, scale = model.NAME, ("full_drive", "node"), model.SCALE

    def open(self, address: Address, needs: Needs) -> RobotBody:
        return Thymio(address, needs)

    def emulate(self, body: Body, emulation: Emulation) -> AbstractAsyncContextManager[str]:
        return ThymioEmulator(body, emulation).serve()

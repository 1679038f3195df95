"""The rover's driver."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Driver, Emulation, Needs, RobotBody
from evotick_drivers.robots.rover import protocol
from evotick_drivers.robots.rover.client import Rover
from evotick_drivers.robots.rover.emulator import RoverEmulator
from evotick_drivers.transport.address import Address
from evotick_runtime.interfaces import Body


class RoverDriver(Driver):
    name, options, scale = protocol.NAME, ("full_drive",), protocol.SCALE

    def open(self, address: Address, needs: Needs) -> RobotBody:
        return Rover(address, needs)

    def emulate(self, body: Body, emulation: Emulation) -> AbstractAsyncContextManager[str]:
        return RoverEmulator(body, emulation).serve()

"""The driver of every robot that a `RobotModel` describes."""

from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Driver, Emulation, Needs, RobotBody
from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom.client import SercomRobot
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from evotick_drivers.robots.sercom.models import sensors_option, with_sensors
from evotick_drivers.robots.sercom.session import Session
from evotick_drivers.transport.address import Address
from evotick_runtime.interfaces import Body


class SercomDriver(Driver):
    options = ("with", "full_drive", "sensors")

    def __init__(self, model: RobotModel) -> None:
        self.name, self.model, self.scale = model.name, model, model.scale

    def open(self, address: Address, needs: Needs) -> RobotBody:
        return SercomRobot(address, with_sensors(self.model, address.options.get("sensors")), needs)

    async def stop(self, address: Address) -> None:
        session = Session(address, self.model, exclusive=False)  # A frozen parent still holds the serial port.
        try:
            await session.link.open()
            await session.stop_robot()
        finally:
            await session.link.close()

    def emulate(self, body: Body, emulation: Emulation) -> AbstractAsyncContextManager[str]:
        angles_deg = emulation.sensor_angles_deg or {}
        sensors = None if angles_deg.keys() <= self.model.sensors.keys() else sensors_option(angles_deg)
        emulator = RobotEmulator(body, self.model, emulation.lockstep_s, emulation.top_speed_cm_s, sensors)
        return emulator.serve(emulation.injector, serial=emulation.serial, port=emulation.port)

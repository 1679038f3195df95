"""A device of your own: hold a small heater at 40 degrees. Put real I/O in `sense` and `drive`."""

import evotick
from evotick import Body, Channel, Reading


class Heater(Body):
    senses = (Channel("temperature", "degC"),)
    commands = (Channel("power", "W", low=0.0, high=50.0, safe=0.0),)

    async def start(self, clock, period_s):
        self.clock, self.period_s = clock, period_s
        self.temperature_c, self.power_w = 20.0, 0.0

    async def sense(self):
        return {"temperature": Reading(self.temperature_c, self.clock.now_s())}

    async def drive(self, command):
        self.power_w = command["power"]
        loss_w = 0.1 * (self.temperature_c - 20.0)
        self.temperature_c += (self.power_w - loss_w) * self.period_s  # It holds 1 J for each degree.


def thermostat(senses):
    return {"power": 2.0 + 5.0 * (40.0 - senses["temperature"])}


heater = Heater()
print(evotick.run(thermostat, robot=heater, rate_hz=20, seconds=2))
print(f"{heater.temperature_c:.1f} degC, and the power is now {heater.power_w:g} W")

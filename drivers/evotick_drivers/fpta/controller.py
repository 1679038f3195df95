"""A chip on a socket as a robot's controller."""

from collections.abc import Mapping

from evotick_drivers.fpta.client import FptaClient
from evotick_drivers.transport.backoff import HANDSHAKE_S, keep_trying
from evotick_runtime.chip import Wiring, sense_to_volts, volts_to_command
from evotick_runtime.interfaces import Clock, Command, Controller, Observation


class FptaController(Controller):
    def __init__(self, url: str, config: bytes, wiring: Wiring, timeout_s: float = 1.0) -> None:
        self._client = FptaClient(url, timeout_s)
        self._config = config
        self._wiring = wiring
        self._volts_by_pin: dict[int, float] = {}

    async def start(self, clock: Clock, period_s: float) -> None:
        await self._client.open()
        await keep_trying(lambda: self._client.program(self._config), HANDSHAKE_S)

    async def close(self) -> None:
        await self._client.close()

    async def act(self, observation: Observation) -> Command:
        wiring = self._wiring
        inputs = {
            pin: float(sense_to_volts(observation[name]))
            for name, pin in zip(wiring.senses, wiring.input_pins, strict=True)
        }
        outputs = await self._client.exchange(inputs, wiring.output_pins)
        self._volts_by_pin = inputs | dict(zip(wiring.output_pins, outputs, strict=True))
        return {name: volts_to_command(volts) for name, volts in zip(wiring.commands, outputs, strict=True)}

    def inspect(self) -> Mapping[str, float]:
        return {f"pin_{pin}_v": volts for pin, volts in self._volts_by_pin.items()}

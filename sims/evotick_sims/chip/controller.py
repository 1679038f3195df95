"""The chip model as a batch of controllers."""

from collections.abc import Mapping, Sequence

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.chip import Wiring, sense_to_volts, volts_to_command
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.genome import Circuit
from evotick_sims.chip.settings import ChipSettings


class ChipControllers(BatchController):
    def __init__(
        self, circuits: Sequence[Circuit], trials: int, wiring: Wiring, settings: ChipSettings
    ) -> None:
        self._pins = (*wiring.input_pins, *wiring.output_pins)
        self._bank = ChipBank(circuits, trials, wiring.input_pins, wiring.output_pins, settings)

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        self._input_v = sense_to_volts(senses)
        self._output_v = self._bank.step(self._input_v, active)
        return volts_to_command(self._output_v)

    def inspect(self) -> Mapping[str, float]:
        volts = [*self._input_v[:, 0].tolist(), *self._output_v[:, 0].tolist()]
        return {f"pin_{pin}_v": level for pin, level in zip(self._pins, volts, strict=True)}

    @property
    def unsettled_steps(self) -> int:
        return self._bank.unsettled_steps

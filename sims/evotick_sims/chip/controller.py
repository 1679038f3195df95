"""The chip model as a batch of controllers."""

from collections.abc import Mapping, Sequence

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.chip import Wiring, sense_to_volts, volts_to_command
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.genome import Circuit
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Noise, Trial, Use


class ChipControllers(BatchController):
    def __init__(
        self, circuits: Sequence[Circuit], trials: Sequence[Trial], wiring: Wiring, settings: ChipSettings
    ) -> None:
        self._pins, self._copies = (*wiring.input_pins, *wiring.output_pins), len(circuits)
        dies = [settings.die_of(trial) for trial in trials]
        self._bank = ChipBank(circuits, dies, wiring.input_pins, wiring.output_pins, settings)
        self._is_noisy = settings.read_noise_v > 0
        self._noise = Noise(trials, Use.CONTROLLER, len(wiring.output_pins), settings.read_noise_v)

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        self._input_v = sense_to_volts(senses)
        self._output_v = self._bank.step(self._input_v, active)
        if self._is_noisy:
            self._output_v = self._output_v + np.tile(next(self._noise).T, self._copies)
        return np.asarray(volts_to_command(self._output_v))

    def inspect(self) -> Mapping[str, float]:
        volts = [*self._input_v[:, 0].tolist(), *self._output_v[:, 0].tolist()]
        return {f"pin_{pin}_v": level for pin, level in zip(self._pins, volts, strict=True)}

    def unsettled_steps(self) -> Indices:
        return self._bank.unsettled_steps()

"""One modelled chip behind the real chip's three calls."""

from collections.abc import Sequence

import numpy as np

from evotick_runtime.chip import CONFIG_BITS, PIN_COUNT
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.genome import bits_of, decode
from evotick_sims.chip.settings import ChipSettings


class ChipModel:
    """Any pin may be read at any time, so everything that reaches a pin is solved."""

    def __init__(self, settings: ChipSettings | None = None) -> None:
        self._settings = settings or ChipSettings()
        self.program(bytes(CONFIG_BITS // 8))
        self.get([])  # Loads the kernels, which must not happen on a tick.
        self.program(bytes(CONFIG_BITS // 8))

    def program(self, config: bytes) -> None:
        self._circuit = decode(bits_of(config))
        self._input_v: dict[int, float] = {}
        self._bank: ChipBank | None = None
        self._bank_input_count = 0
        self._pin_v: list[float] | None = None

    def set(self, pins: Sequence[int], volts: Sequence[float]) -> None:
        self._input_v.update(zip(pins, volts, strict=True))
        self._pin_v = None

    def get(self, pins: Sequence[int]) -> list[float]:
        if self._pin_v is None:
            input_v = np.array(list(self._input_v.values()), np.float64).reshape(-1, 1)
            self._pin_v = self._current_bank().step(input_v, np.ones(1, np.bool_))[:, 0].tolist()
        return [self._pin_v[pin] for pin in pins]

    def _current_bank(self) -> ChipBank:
        if self._bank is None or self._bank_input_count != len(self._input_v):
            bank = ChipBank([self._circuit], 1, list(self._input_v), range(PIN_COUNT), self._settings)
            if self._bank is not None:
                # A new input changes a conductance but not the order of nodes, so the charge carries over.
                bank.work.volts[:] = self._bank.work.volts
            self._bank, self._bank_input_count = bank, len(self._input_v)
        return self._bank

"""One modelled chip behind the real chip's three calls."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from evotick_runtime.chip import CONFIG_BITS, PIN_COUNT, SUPPLY_V
from evotick_sims.chip.bank import ChipBank
from evotick_sims.chip.genome import Circuit, bits_of, decode
from evotick_sims.chip.settings import ChipSettings


class ChipModel:
    """The die with this serial number.

    Any pin may be read at any time, so everything that reaches a pin is solved. The pins that are read
    first are also solved on their own, as evolution solves them, so that the two agree to the last bit.
    """

    def __init__(self, settings: ChipSettings | None = None, die: int = 0) -> None:
        self._settings = structs.replace(settings or ChipSettings(), dies=(die,))
        self._stream = np.random.default_rng(die)
        self.program(bytes(CONFIG_BITS // 8))

    def program(self, config: bytes) -> None:
        self._circuit = decode(bits_of(config))
        self._input_v: dict[int, float] = {}
        self._probes: list[_Probe] = []
        self._pin_v: dict[int, float] | None = None

    def set(self, pins: Sequence[int], volts: Sequence[float]) -> None:
        self._input_v.update(zip(pins, volts, strict=True))
        self._pin_v = None

    def get(self, pins: Sequence[int]) -> list[float]:
        if not self._probes:
            choices = (range(PIN_COUNT), list(pins))
            self._probes = [_Probe(self._circuit, each, self._settings) for each in choices]
        if self._pin_v is None:
            self._pin_v = self._probes[0].step(self._input_v) | self._probes[1].step(self._input_v)
        noise_v = self._stream.normal(0, self._settings.read_noise_v, len(pins))
        return list(np.clip(noise_v + [self._pin_v[pin] for pin in pins], 0.0, SUPPLY_V).tolist())


class _Probe:
    def __init__(self, circuit: Circuit, pins: Sequence[int], settings: ChipSettings) -> None:
        self._circuit, self._pins, self._settings = circuit, pins, settings
        self._bank: ChipBank | None = None
        self._input_count = 0

    def step(self, input_v: dict[int, float]) -> dict[int, float]:
        if self._bank is None or self._input_count != len(input_v):
            bank = ChipBank([self._circuit], self._settings.dies, list(input_v), self._pins, self._settings)
            if self._bank is not None:
                bank.take_charge_from(self._bank)
            self._bank, self._input_count = bank, len(input_v)
        volts = self._bank.step(np.array(list(input_v.values()), np.float64).reshape(-1, 1), np.ones(1, np.bool_))
        return dict(zip(self._pins, volts[:, 0].tolist(), strict=True))

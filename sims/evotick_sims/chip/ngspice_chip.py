"""A chip whose transistors are a foundry's model cards, and which ngspice solves."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from evotick_runtime.chip import CONFIG_BITS, SUPPLY_V
from evotick_sims.chip.cards import Cards
from evotick_sims.chip.genome import bits_of, decode
from evotick_sims.chip.ngspice import Ngspice
from evotick_sims.chip.pruning import live_part
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.spice import elements
from evotick_sims.trials import Trial, Use

LEAK_OHM = 1e10
"""Assumed."""


class NgspiceChip:
    """Each reading is an operating point, so the chip remembers nothing. Each configuration meets new leaks.

    Whatever the settings say of leaks, a node may leak to any voltage between the rails.
    """

    def __init__(self, ngspice: Ngspice, cards: Cards, settings: ChipSettings, trial: Trial) -> None:
        self._ngspice, self._cards, self._stream = ngspice, cards, trial.stream(Use.CONTROLLER)
        self._settings = structs.replace(settings, leak_ohm=LEAK_OHM, leak_v=(0.0, SUPPLY_V))
        cards.check(ngspice)
        self.program(bytes(CONFIG_BITS // 8))

    def program(self, config: bytes) -> None:
        self._circuit, self._die = decode(bits_of(config)), int(self._stream.integers(1, 2**32))
        self._input_v: dict[int, float] = {}
        self._loaded: tuple[list[int], list[int]] | None = None

    def set(self, pins: Sequence[int], volts: Sequence[float]) -> None:
        self._input_v.update(zip(pins, volts, strict=True))

    def get(self, pins: Sequence[int]) -> list[float]:
        if not pins:
            return []
        if self._loaded != (wanted := (sorted(self._input_v), sorted(set(pins)))):
            self._load(*wanted)
            self._loaded = wanted
        sources_v = {f"vin{pin}": volts for pin, volts in self._input_v.items()}
        volts = self._ngspice.operating_point(sources_v, [f"v(pin{pin})" for pin in pins])
        return list(
            np.clip(volts + self._stream.normal(0, self._settings.read_noise_v, len(pins)), 0, SUPPLY_V).tolist()
        )

    def _load(self, input_pins: list[int], observed_pins: list[int]) -> None:
        # Even a transistor that is held off stays in, for the cards to say what it leaks.
        circuit = live_part(self._circuit, observed_pins, as_transistors=False)[0]
        self._ngspice.load(
            [
                *self._cards.statements,
                *elements(circuit, input_pins, observed_pins, self._settings, self._die, True, self._cards),
                *(f"vin{pin} in{pin} 0 0" for pin in input_pins),
                f"vdd vdd 0 {SUPPLY_V}",
                f".temp {self._settings.temperature_c}",
            ]
        )

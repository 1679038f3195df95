"""The chip model's electrical constants."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from evotick_runtime.chip import SUPPLY_V
from evotick_sims.chip.process import Process, built_in
from evotick_sims.trials import Trial

_Volts = Annotated[float, Meta(ge=0, le=SUPPLY_V)]


class ChipSettings(Struct, frozen=True, forbid_unknown_fields=True):
    process: Literal["c5", "level-1"] | Process = "c5"
    corner: str = ""
    """The name of one of the process's corners. Without one, each die has its own."""
    switch_ohm: Annotated[float, Meta(ge=1, le=1e5)] = 330.0
    """A closed switch, each transistor's source and drain switch, and an input pin's driver."""
    leak_ohm: Annotated[float, Meta(ge=1e4, le=1e10)] = 1e8
    """From every node to the voltage that it leaks to."""
    leak_v: tuple[_Volts, _Volts] = (0.0, SUPPLY_V)
    """The range of those voltages. Each net of a die has its own."""
    node_farad: Annotated[float, Meta(gt=0, le=1e-9)] = 1e-12
    step_s: Annotated[float, Meta(ge=1e-6, le=10)] = 1e-4
    """The chip time that passes on each tick."""
    nmos_threshold_v: Annotated[float, Meta(gt=0, le=5)] | None = None
    """This and the next three replace the process's, at every length and corner."""
    pmos_threshold_v: Annotated[float, Meta(ge=-5, lt=0)] | None = None
    nmos_kp_a_v2: Annotated[float, Meta(ge=1e-6, le=1e-2)] | None = None
    pmos_kp_a_v2: Annotated[float, Meta(ge=1e-6, le=1e-2)] | None = None
    dies: Annotated[tuple[Annotated[int, Meta(ge=0, lt=2**32)], ...], Meta(max_length=1000)] = ()
    """Serial numbers, among which trials take turns. With none, each trial has a new die.

    Die 0 is of the typical corner, has no mismatch, and leaks to the lowest voltage.
    """
    mismatch: Annotated[float, Meta(ge=0, le=10)] = 1.0
    """Scales how far the other dies' transistors are from nominal."""
    temperature_c: Annotated[float, Meta(ge=-55, le=150)] = 27.0
    dead_cells: tuple[Annotated[int, Meta(ge=0, le=255)], ...] = ()
    """Cells whose transistor never conducts. Their switches still work."""
    read_noise_v: Annotated[float, Meta(ge=0, le=5)] = 0.0

    def __post_init__(self) -> None:
        # The solver merges the charge of nodes that a switch joins, so they must settle within a step.
        shortest_s = 1e4 * self.switch_ohm * self.node_farad
        if self.step_s < shortest_s:
            raise ValueError(f"step_s must be at least {shortest_s:.3g}, for switches to settle within it")
        if self.leak_v[0] > self.leak_v[1]:
            raise ValueError("leak_v must be [lowest, highest]")
        if self.corner and self.corner not in (names := [each.name for each in self.constants.corners]):
            raise ValueError(f"this process has no corner {self.corner!r}; choose from {', '.join(names)}")

    @property
    def constants(self) -> Process:
        return built_in(self.process) if isinstance(self.process, str) else self.process

    def die_of(self, trial: Trial) -> int:
        """The serial number of the die that a trial meets."""
        return self.dies[trial.turn(len(self.dies))] if self.dies else 1 + int(trial.share("die") * (2**32 - 1))

"""The chip model's electrical constants."""

from typing import Annotated

from msgspec import Meta, Struct


class ChipSettings(Struct, frozen=True, forbid_unknown_fields=True):
    switch_ohm: Annotated[float, Meta(ge=1, le=1e5)] = 330.0
    """A closed switch, each transistor's source and drain switch, and an input pin's driver."""
    leak_ohm: Annotated[float, Meta(ge=1e4, le=1e10)] = 1e8
    """From every node to ground."""
    node_farad: Annotated[float, Meta(gt=0, le=1e-9)] = 1e-12
    step_s: Annotated[float, Meta(ge=1e-6, le=10)] = 1e-4
    """The chip time that passes on each tick."""
    nmos_threshold_v: Annotated[float, Meta(gt=0, le=5)] = 0.65
    pmos_threshold_v: Annotated[float, Meta(ge=-5, lt=0)] = -0.96
    nmos_kp_a_v2: Annotated[float, Meta(ge=1e-6, le=1e-2)] = 110e-6
    pmos_kp_a_v2: Annotated[float, Meta(ge=1e-6, le=1e-2)] = 37e-6
    dies: Annotated[tuple[Annotated[int, Meta(ge=0, lt=2**32)], ...], Meta(min_length=1, max_length=1000)] = (0,)
    """Serial numbers, among which trials take turns. Die 0 has no mismatch."""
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

"""A manufacturing process: the constants of its transistors, for each corner, polarity and length."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

LENGTHS_UM = (0.6, 1.0, 2.0, 4.0, 8.0)

_PerVolt = Annotated[float, Meta(ge=0, le=100)]


class Transistor(NamedTuple):
    """The constants of the equation in `transistor.py`."""

    threshold_v: Annotated[float, Meta(gt=0, le=5)]
    """Positive for both polarities."""
    kp_a_v2: Annotated[float, Meta(ge=1e-6, le=1e-2)]
    """`beta` is this times the width over the length."""
    body: Annotated[float, Meta(ge=1, le=3)]
    """How strongly the source's voltage turns it off, beside the gate's: the body effect."""
    curvature_per_v: Annotated[float, Meta(ge=0, le=0.1)]
    """How the body effect eases as that voltage rises."""
    modulation_per_v: Annotated[float, Meta(ge=0, le=1)]
    """Channel-length modulation."""
    degradation_per_v: _PerVolt
    """How the gate's field slows the carriers."""
    saturation_per_v: _PerVolt
    """Velocity saturation."""


_ByLength = Annotated[tuple[Transistor, ...], Meta(min_length=len(LENGTHS_UM), max_length=len(LENGTHS_UM))]


class Corner(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    nmos: _ByLength
    pmos: _ByLength


class Process(Struct, frozen=True, forbid_unknown_fields=True):
    corners: Annotated[tuple[Corner, ...], Meta(min_length=1, max_length=100)]
    """The first is the typical one."""


@cache
def built_in(name: str) -> Process:
    text = Path(__file__).with_name("processes").joinpath(f"{name}.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), Process)

"""A controller's input is the mean of some sense channels: `a`, `a+b`, `pixel_0..20` or `not a`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_RANGE = re.compile(r"(\w+_)([0-9]{1,3})\.\.([0-9]{1,3})")


class Input(NamedTuple):
    channels: tuple[str, ...]
    inverted: bool


def parse_input(text: str) -> Input:
    channels: list[str] = []
    for term in map(str.strip, text.removeprefix("not ").split("+")):
        found = _RANGE.fullmatch(term)
        numbers = range(int(found[2]), int(found[3]) + 1) if found else range(0)
        channels += [f"{found[1]}{number}" for number in numbers] if found and numbers else [term]
    return Input(tuple(channels), text.startswith("not "))


def required_channels(inputs: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for text in inputs for name in parse_input(text).channels))

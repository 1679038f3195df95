"""Read the changes that `adapt` is to make."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evotick_evolution.config import checked, override_pairs, read_toml
from evotick_evolution.envs.changes import MAX_CHANGES, Change
from evotick_runtime.errors import InputError


class _Schedule(Struct, forbid_unknown_fields=True):
    change: Annotated[list[Change], Meta(min_length=1, max_length=MAX_CHANGES)]
    version: Literal[1] = 1


def read_schedule(source: str | Path | Sequence[Mapping[str, Any]]) -> list[Change]:
    if isinstance(source, str | Path):
        return checked(read_toml(Path(source)), _Schedule, source).change
    return checked(dict(override_pairs({"change": source})), _Schedule, "schedule").change


def parse_change(text: str) -> Change:
    try:
        return checked(tomllib.loads(text), Change, "change")
    except (tomllib.TOMLDecodeError, RecursionError):
        raise InputError('write a change as in a schedule, such as wall_colour = "grey"') from None

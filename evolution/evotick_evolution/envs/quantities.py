"""Name a physical quantity by its dotted key, and give it another value."""

import difflib
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct, structs

from evotick_runtime.components import decode_choice

_NOT_PHYSICAL = {
    *("robot.model", "robot.ir_names", "robot.ir_rays", "robot.ir_wall_table", "robot.ir_cylinder_table"),
    *("camera.survey", "camera.blank", "camera.mirror", "chip.process", "chip.dies", "chip.leak_v", "chip.step_s"),
    *("robot.sensors", "change.learning", "change.robot"),
}

NewValue = Callable[[str, Any, Any], Any]
"""Takes a name that is unique to the place, the value that is there, and its type."""


def with_value(part: Any, key: str, new_value: NewValue) -> Any:
    """`part` is what the key's first word names. Within a list, such as `arena.cylinders`, every item gets a value."""
    name, *path = key.split(".")
    return _assigned(part, path, name, new_value)


def _assigned(holder: Any, path: list[str], name: str, new_value: NewValue) -> Any:
    if isinstance(holder, tuple):
        return tuple(_assigned(item, path, f"{name}[{n}]", new_value) for n, item in enumerate(holder))
    own, name = getattr(holder, path[0]), f"{name}.{path[0]}"
    value = (
        _assigned(own, path[1:], name, new_value)
        if path[1:]
        else new_value(name, own, _types(holder.__class__)[path[0]])
    )
    return structs.replace(holder, **{path[0]: value})


def converted(value: Any, kind: Any) -> Any:
    """From plain data, or raise ValueError."""
    return msgspec.convert(value, kind, dec_hook=decode_choice)


def quantities(part: Any, key: str) -> list[str]:
    """The keys of all the physical quantities within a part of a scenario."""
    if isinstance(part, tuple):
        each = [quantities(item, key) for item in part]
        return [name for name in each[0] if all(name in own for own in each)] if each else []
    found = []
    for field in part.__struct_fields__ if isinstance(part, Struct) else ():
        own, name = getattr(part, field), f"{key}.{field}"
        found += [] if name in _NOT_PHYSICAL else [name]
        found += quantities(own, name) if name not in _NOT_PHYSICAL or isinstance(own, tuple) else []
    return found


def unknown_quantity(key: str, known: list[str]) -> ValueError:
    close = difflib.get_close_matches(key, known, n=1, cutoff=0.8) or [
        each for each in known if each.endswith(f".{key}")
    ]
    hint = f"; did you mean `{close[0]}`?" if close and key not in _NOT_PHYSICAL else ""
    return ValueError(f"`{key}` is not a physical quantity of this experiment's robot, arena, camera or chip{hint}")


@cache
def _types(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in structs.fields(kind)}

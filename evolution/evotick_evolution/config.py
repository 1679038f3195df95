"""Read, combine and check TOML settings, with errors that name the file, the key and a fix."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect
import numpy as np

from evotick_runtime.components import Choice, Component, decode_choice
from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text

MAX_FILE_BYTES = 8 * 2**20
"""Room for every setting of an experiment with as many obstacles as there may be."""
MAX_KEY_PARTS = 16

Table = dict[str, Any]
Overrides = Mapping[str, Any] | Iterable[str]
"""Dotted keys with their values, or `key=value` texts as on the command line."""
Settings = TypeVar("Settings")

# tomllib takes quadratic time and memory over the parts of a dotted key.
_LONG_KEY = re.compile(
    rf"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_KEY_PARTS}}}""", re.MULTILINE
)


def read_toml(path: Path) -> Table:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested far more deeply than any setting") from None
    except ValueError as error:
        raise InputError(f"{path}: {_with_line(str(error), text)}") from None


def _with_line(message: str, text: str) -> str:
    lines = text.split("\n")
    message = message.replace("at end of document", f"at line {len(text.rstrip().splitlines())}, the last")
    found = re.search(r"at line (\d+)", message)
    return f"{message}: {lines[int(found[1]) - 1].strip()[:100]}" if found else message


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return [(key, _as_data(value)) for key, value in overrides.items()]
    return [_parse_override(text) for text in overrides]


def _as_data(value: Any) -> Any:
    data = msgspec.to_builtins(value, enc_hook=_plain)
    if isinstance(value, Component):  # A kind that names no inputs or outputs takes the task's.
        defaults = {field.name: field.default for field in msgspec.structs.fields(value)}
        return {key: data[key] for key in data if key not in ("inputs", "outputs") or data[key] != defaults[key]}
    return data


def _plain(value: Any) -> Any:
    """NumPy values and paths, as Python callers pass them."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PathLike):
        return fspath(value)
    advice = (
        f"pass an instance, {value.__name__}()" if isinstance(value, type) else "use numbers, texts, lists and tables"
    )
    raise InputError(f"{value!r} cannot be stored as a setting; {advice}")


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise InputError(f"`{text}` is not key=value; write it as in --set robot.delay_s=0.6")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value  # A bare word, such as a name or a path.


def read_settings(path: Path) -> Table:
    return expanded(read_toml(path), path)


def expanded(table: Table, source: object, place: tuple[str, ...] = ()) -> Table:
    """Make tables of keys with dots in them, which in TOML are the quoted ones."""
    result: Table = {}
    for key, value in table.items():
        parts = str(key).split(".")
        if len(place) + len(parts) > MAX_KEY_PARTS:
            raise InputError(f"{source}: a key is nested far more deeply than any setting")
        value = expanded(value, source, (*place, *parts)) if isinstance(value, dict) else value
        for part in reversed(parts):
            value = {part: value}
        _add_once(result, value, source, place)
    return result


def _add_once(table: Table, more: Table, source: object, place: tuple[str, ...]) -> None:
    for key, value in more.items():
        if key not in table:
            table[key] = value
        elif isinstance(table[key], dict) and isinstance(value, dict):
            _add_once(table[key], value, source, (*place, key))
        else:
            raise InputError(f"{source}: `{'.'.join((*place, key))}` is given twice")


def merged(base: Table, changes: Table) -> Table:
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def checked(table: Any, kind: type[Settings], source: object) -> Settings:
    try:
        return msgspec.convert(table, kind, dec_hook=decode_choice)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {_explain(str(error), kind)}") from None


def _explain(message: str, kind: type) -> str:
    problem, *places = message.split(" - at `$.")
    place = ".".join(each.removesuffix("`") for each in reversed(places))
    known = list(_keys(msgspec.inspect.type_info(kind), ""))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key = f"{place}.{unknown[1]}".removeprefix(".")
        return f"unknown setting `{key}`; {_hint(re.sub(r'[][0-9]', '', place), unknown[1], known)}"
    if problem.startswith(("Invalid value", "Invalid enum value")):
        choices = (choice for key, choice in known if key == re.sub(r"[][0-9]", "", place) and choice)
        problem = problem.replace("enum ", "") + "; choose from " + ", ".join(sorted(set(choices)))
    problem = problem.replace("Object missing required field", "missing").replace("`object`", "a table")
    return f"{place}: {problem[0].lower()}{problem[1:]}" if place else problem


def _hint(place: str, name: str, known: list[tuple[str, str]]) -> str:
    keys = list(dict.fromkeys(key for key, _ in known))
    own = {key.rpartition(".")[2]: key for key in keys if key.rpartition(".")[0] == place}
    if name in own:
        return "it belongs to another kind than the one chosen"
    for choices in (own, {key.rpartition(".")[2]: key for key in keys}):
        if close := difflib.get_close_matches(name, choices, n=1, cutoff=0.7):
            return f"did you mean `{choices[close[0]]}`?"
    return "the settings here are " + ", ".join(own)


def _keys(info: msgspec.inspect.Type, prefix: str) -> Iterator[tuple[str, str]]:
    """Yield every dotted key, once for each choice if its value is one of a few."""
    if isinstance(info, msgspec.inspect.UnionType):
        for member in info.types:
            yield from _keys(member, prefix)
    elif isinstance(info, msgspec.inspect.CustomType) and isinstance(info.cls, Choice):
        for component in info.cls.members().values():
            yield from _keys(msgspec.inspect.type_info(component), prefix)
    elif isinstance(info, msgspec.inspect.VarTupleType | msgspec.inspect.ListType):
        yield from _keys(info.item_type, prefix)
    elif isinstance(info, msgspec.inspect.LiteralType):
        yield from ((prefix.removesuffix("."), str(value)) for value in info.values)
    elif isinstance(info, msgspec.inspect.StructType):
        if info.tag_field:
            yield prefix + info.tag_field, str(info.tag)
        for field in info.fields:
            yield prefix + field.name, ""
            yield from _keys(field.type, f"{prefix}{field.name}.")


def flattened(table: Table, prefix: str = "") -> Table:
    flat: Table = {}
    for key, value in table.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def path_from(folder: Path, text: str) -> Path:
    """A path that a file in `folder` names, with either kind of slash."""
    return folder / Path(text.replace("\\", "/")).expanduser()

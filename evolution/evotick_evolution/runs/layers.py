"""Fold layers of settings into one table: presets first, then the task, files and overrides."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evotick_evolution.config import Table, checked, flattened, merged, path_from, read_settings
from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text
from evotick_sims.arena import Arena
from evotick_sims.chip.process import Process
from evotick_sims.robot import Robot, presets
from evotick_sims.sensors.ir_table import parse_ir_table

MAX_TABLE_BYTES = 2**20


class Layer(NamedTuple):
    value: Any
    """A table of settings, or the value of one of them."""
    folder: Path = Path()
    """What its paths are relative to."""


Fold = Callable[[Sequence[Layer]], Any]


def folded(layers: Sequence[Layer], task_presets: Table) -> Table:
    """Later layers win. `task_presets` has the task's defaults for each of its `controllers` and `searches`."""
    folds: dict[str, Fold] = {
        "arena": _arena,
        "robot": _robot,
        "rival": partial(_by_key, {"robot": _robot}),
        "chip": partial(_by_key, {"process": _process}),
        "camera": partial(_by_key, {"survey": _data_folder}),
        "voice": partial(_by_key, {"data": _data_folder}),
        "controller": partial(_choice, "kind", task_presets.get("controllers", {})),
        "search": partial(_choice, "name", task_presets.get("searches", {})),
    }
    table: Table = _by_key(folds, layers)
    return table | {"vary": _vary(layers)}


def _plain(layers: Sequence[Layer]) -> Any:
    table: Table = {}
    for layer in layers:
        table = merged(table, {"value": layer.value})
    return table["value"]


def _by_key(folds: dict[str, Fold], layers: Sequence[Layer]) -> Any:
    if not all(isinstance(layer.value, dict) for layer in layers):
        return _plain(layers)
    return {
        key: folds.get(key, _plain)([Layer(table[key], folder) for table, folder in layers if key in table])
        for key in dict.fromkeys(key for layer in layers for key in layer.value)
    }


def _data_folder(layers: Sequence[Layer]) -> Any:
    text, folder = layers[-1]
    return str(path_from(folder, text).resolve()) if text and isinstance(text, str) else text


def _vary(layers: Sequence[Layer]) -> Any:
    """A setting that a layer gives no longer varies as earlier layers said. An empty `[vary]` ends all variation."""
    spreads: Table = {}
    for layer in layers:
        given = tuple(f"{key}." for key in _keys_given(layer))
        spreads = {key: spread for key, spread in spreads.items() if not f"{key}.".startswith(given)}
        if (own := layer.value.get("vary")) in ({}, False):
            spreads = {}
        elif isinstance(own, dict):
            for key, spread in flattened(own).items():
                spreads[key.removesuffix(".choice")] = {"choice": spread} if key.endswith(".choice") else spread
        elif own is not None:
            return own
    return spreads


def _keys_given(layer: Layer) -> list[str]:
    table, robot = dict(layer.value), layer.value.get("robot")
    if isinstance(robot, str):
        table["robot"] = {} if robot in presets() else read_settings(path_from(layer.folder, robot))
    keys = [*flattened(table)]
    if {"arena.width_cm", "arena.height_cm"} <= {*keys}:
        return [*keys, "arena"]
    has_obstacles = {"arena.walls", "arena.cylinders"} & {*keys}
    return [*keys, "arena.obstacle_offset_cm", "arena.obstacles_mirrored"] if has_obstacles else keys


def _process(layers: Sequence[Layer]) -> Any:
    """A file's constants are copied in, so that a champion carries them."""
    process, folder = layers[-1]
    if isinstance(process, str) and Path(process).suffix:
        checked(table := read_settings(path := path_from(folder, process)), Process, path)
        return table
    return process


def _arena(layers: Sequence[Layer]) -> Any:
    kept: list[Layer] = []
    for arena, folder in layers:
        if isinstance(arena, str):
            path = path_from(folder, arena)
            checked(arena := _arena_file(path), Arena, path)
        if isinstance(arena, dict) and {"width_cm", "height_cm"} <= arena.keys():
            kept.clear()  # A whole arena inherits no walls.
        kept.append(Layer(arena))
    return _plain(kept)


def _arena_file(path: Path) -> Table:
    if path.suffix.lower() in (".pgm", ".png"):
        raise InputError(f"{path} is only a map's image; give the .yaml file that describes it")
    if path.suffix.lower() not in (".yaml", ".yml"):
        return read_settings(path)
    from evotick_evolution.runs.ros_maps import arena_of_map  # Its libraries are slow to import.

    return arena_of_map(path)


def _choice(tag: str, defaults_by_choice: Table, layers: Sequence[Layer]) -> Any:
    """What a layer says of another kind than the last one named is dropped, but for the inputs and outputs."""
    tables = [{tag: value} if isinstance(value, str) else value for value, _ in layers]
    if not all(isinstance(table, dict) and isinstance(table.get(tag, ""), str) for table in tables):
        return tables[-1]
    chosen = next((table[tag] for table in reversed(tables) if tag in table), None)
    result: Table = defaults_by_choice.get(chosen or "", {})
    for table in tables:
        is_chosen = table.get(tag, chosen) == chosen
        # The task's own inputs give way to any that it has for the chosen kind.
        kept = {"inputs", "outputs"} - (result.keys() if table is tables[0] else set())
        result = merged(result, {key: table[key] for key in table if is_chosen or key in kept})
    return result


def _robot(layers: Sequence[Layer]) -> Any:
    preset: Table = {}
    own: Table = {}
    for robot, folder in layers:
        if isinstance(robot, str) and robot in presets():
            preset, own = _preset(robot), _kept_on(robot, own)
            continue
        if isinstance(robot, str):  # A file is a whole robot, as one of an arena is a whole arena.
            if not Path(robot).suffix:
                raise InputError(f"unknown robot {robot!r}; choose from {', '.join(presets())}, or give a .toml file")
            path = path_from(folder, robot)
            robot, folder, preset, own = read_settings(path), path.parent, {}, {}
        if not isinstance(robot, dict):
            return robot
        if isinstance(model := robot.get("model"), str):
            preset, own = _preset(model), _kept_on(model, own)
        own = merged(own, _with_ir_tables(robot, folder))
    unnamed: Table = {"ir_names": [], "ir_places_cm": []} if "ir_angles_deg" in own else {}
    return preset | unnamed | own


def _kept_on(model: str, own: Table) -> Table:
    """A stored robot lists its model's geometry too. On another model it keeps only what differs from that."""
    if own.get("model", model) == model or not isinstance(own["model"], str):
        return own
    usual = checked(_preset(own["model"]), Robot, own["model"])
    was, given = msgspec.json.decode(msgspec.json.encode([usual, own]))
    kept = {key for key in own if given[key] != was.get(key) and key != "model"}
    return {
        key: own[key] for key in own if key in kept or (key in ("ir_names", "ir_places_cm") and "ir_angles_deg" in kept)
    }


def _preset(name: str) -> Table:
    if name not in presets():
        raise InputError(f"unknown robot model {name!r}; choose from {', '.join(presets())}")
    file = presets()[name]
    table = read_settings(file)
    if table.get("model", name) != name:  # A plug-in's robot may build on one of ours.
        return dict(_robot([Layer(table, file.parent)]))
    return _with_ir_tables(table, file.parent)


def _with_ir_tables(robot: Table, folder: Path) -> Table:
    return {
        key: _ir_table(path_from(folder, value)) if key.endswith("_table") and isinstance(value, str) else value
        for key, value in robot.items()
    }


def _ir_table(path: Path) -> Any:
    text = read_text(path, MAX_TABLE_BYTES)
    try:
        return msgspec.to_builtins(parse_ir_table(text))
    except ValueError as error:
        raise InputError(f"{path} is not a table of IR readings: {error}") from None

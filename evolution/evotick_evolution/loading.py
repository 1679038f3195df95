"""How a task's defaults, a user's files and overrides combine into an experiment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from evotick_evolution.experiment import VERSION, Experiment
from evotick_evolution.settings import Overrides, Table, checked, merged, nested, override_pairs, read_toml
from evotick_evolution.tasks.registry import all_tasks, task_named
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text
from evotick_sims.arena import Arena
from evotick_sims.ir_table import parse_ir_table
from evotick_sims.robot import presets

MAX_TABLE_BYTES = 2**20
DATA_FOLDERS = (("camera", "survey"), ("voice", "data"))
"""The settings that name a folder, which an experiment refers to and does not carry."""

_CHOICES = {"controller": ("kind", "controllers"), "search": ("name", "searches")}


def load_experiment(task_or_file: str | Path, overrides: Overrides = (), defaults: Table | None = None) -> Experiment:
    """Start from the task's settings, with any of its tables replaced from `defaults`; then apply the rest."""
    name = str(task_or_file)
    is_file = name not in all_tasks() and (isinstance(task_or_file, Path) or Path(name).suffix or Path(name).is_file())
    own = read_toml(Path(name)) if is_file else {"task": name}
    if "task" not in own:
        hints = {"condition": "run it with `evotick study`", "width_cm": f"use --set arena={name}"}
        hint = next((f". This looks like another kind of file: {hints[key]}" for key in hints if key in own), "")
        raise InputError(f'{name} names no task; put task = "avoid" on its first line{hint}')
    return changed(experiment_from([own], Path(name).parent, name, defaults), overrides)


def experiment_from(layers: Sequence[Table], folder: Path, source: object, defaults: Table | None = None) -> Experiment:
    """Later layers win. Paths in them are relative to `folder`."""
    task = next((layer["task"] for layer in reversed(layers) if "task" in layer), None)
    table = _combined({"task": task}, _task_table(task), Path()) | (defaults or {})
    for layer in layers:
        check_version(layer.get("version", VERSION), VERSION, source)
        table = _combined(table, layer | {"task": task}, folder)
    # Twice, so that a default of 90 is stored as 90.0, as it is once it has been read back.
    return checked(checked(table, Experiment, source).table(), Experiment, source)


def restored_experiment(table: Table, source: object) -> Experiment:
    """The experiment that a champion or a checkpoint carries."""
    check_version(table.get("version"), VERSION, source)
    experiment = checked(table, Experiment, source)
    task_named(experiment.task)
    return experiment


def changed(experiment: Experiment, overrides: Overrides, folder: Path = Path()) -> Experiment:
    pairs = override_pairs(overrides)
    if not pairs:
        return experiment
    table = experiment.table()
    for key, value in pairs:
        if key in ("task", "version"):
            raise InputError(f"`{key}` cannot be overridden; name the task or its file instead")
        table = _combined(table, nested(key, value), folder)
    return checked(table, Experiment, "setting")


def _task_table(name: object, choices: bool = False) -> Table:
    """A task's settings; or its defaults for each kind of controller and each search."""
    table: Table = {}
    for file in task_named(name).settings_files:
        table = merged(table, read_toml(file))
    return {key: value for key, value in table.items() if (key in ("controllers", "searches")) == choices}


def _combined(base: Table, changes: Table, folder: Path) -> Table:
    base, changes = dict(base), dict(changes)
    if isinstance(changes.get("arena"), str):
        path = _path(folder, changes["arena"])
        changes["arena"] = read_toml(path)
        checked(changes["arena"], Arena, path)
    if isinstance(changes.get("arena"), dict) and {"width_cm", "height_cm"} <= changes["arena"].keys():
        base.pop("arena", None)  # A whole arena inherits no walls.
    for key in _CHOICES:
        _choose(base, changes, key)
    _choose_robot(base, changes, folder)
    if isinstance(changes.get("rival"), dict):
        base["rival"], changes["rival"] = dict(base.get("rival", {})), dict(changes["rival"])
        _choose_robot(base["rival"], changes["rival"], folder)
    for table, key in DATA_FOLDERS:
        if isinstance(changes.get(table), dict) and isinstance(text := changes[table].get(key), str) and text:
            changes[table] = changes[table] | {key: str(_path(folder, text).resolve())}
    return merged(base, changes)


def _choose(base: Table, changes: Table, key: str) -> None:
    """Another kind has other settings, but the same inputs and outputs."""
    tag, presets = _CHOICES[key]
    if isinstance(changes.get(key), str):
        changes[key] = {tag: changes[key]}
    old, new = base.get(key, {}), changes.get(key)
    if isinstance(new, dict) and isinstance(new.get(tag), str) and new[tag] != old.get(tag):
        kept = {name: old[name] for name in ("inputs", "outputs") if name in old}
        base[key] = kept | _task_table(base["task"], choices=True).get(presets, {}).get(new[tag], {})


def _choose_robot(base: Table, changes: Table, folder: Path) -> None:
    robot: Any = changes.get("robot")
    if isinstance(robot, str):
        base.pop("robot", None)
        if robot in presets():
            robot, folder = read_toml(presets()[robot]), presets()[robot].parent
        elif not Path(robot).suffix:
            raise InputError(f"unknown robot {robot!r}; choose from {', '.join(presets())}, or give a .toml file")
        else:
            robot, folder = read_toml(_path(folder, robot)), _path(folder, robot).parent
    if not isinstance(robot, dict):
        return
    model = robot.get("model")
    if isinstance(model, str) and model not in presets():
        raise InputError(f"unknown robot model {model!r}; choose from {', '.join(presets())}")
    if isinstance(model, str) and model != base.get("robot", {}).get("model"):
        base["robot"] = read_toml(presets()[model])
    if "ir_angles_deg" in robot and "ir_names" not in robot:
        robot = robot | {"ir_names": []}
    changes["robot"] = {
        key: _ir_table(_path(folder, value)) if key.endswith("_table") and isinstance(value, str) else value
        for key, value in robot.items()
    }


def _ir_table(path: Path) -> Any:
    text = read_text(path, MAX_TABLE_BYTES)
    try:
        return msgspec.to_builtins(parse_ir_table(text))
    except ValueError as error:
        raise InputError(f"{path} is not a table of IR readings: {error}") from None


def _path(folder: Path, text: str) -> Path:
    return folder / Path(text.replace("\\", "/")).expanduser()

"""How a task's defaults, a user's files and overrides combine into an experiment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from evotick_evolution.config import (
    Overrides,
    Table,
    checked,
    expanded,
    flattened,
    merged,
    override_pairs,
    path_from,
    read_settings,
)
from evotick_evolution.envs.scenario import check_changes
from evotick_evolution.envs.vary import check_vary
from evotick_evolution.runs.data_folders import with_data_found
from evotick_evolution.runs.experiment import VERSION, Experiment
from evotick_evolution.runs.layers import Layer, folded
from evotick_evolution.runs.migration import migrated_experiment
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.registry import all_tasks, task_named
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version
from evotick_runtime.logs import log

DEFAULT_TASK = "avoid"
TaskOrFile = str | Path | Task
MAX_FILES_DEEP = 8

_PRESET_KEYS = ("controllers", "searches")
# The task's bar means nothing on another scale, and without its warm-up a search needs more breadth.
_OWN_FITNESS_SEARCH = {"population": 48, "parents": 6}


def load_experiment(
    task_or_file: TaskOrFile,
    overrides: Overrides = (),
    own_fitness: str = "",
    begun: Experiment | None = None,
    defaults: Mapping[str, Any] = {},
) -> Experiment:
    """`own_fitness` names a function that replaces the task's, and `defaults` go on top of the task's settings.

    A run that has `begun` has its own defaults.
    """
    if isinstance(task_or_file, Task):
        task_or_file = replace(task_or_file, name=task_or_file.name or "own-task").name
    name = str(task_or_file)
    is_file = name not in all_tasks() and (isinstance(task_or_file, Path) or _names_a_file(name, Path()))
    layer = _file_layer(Path(name)) if is_file else Layer({"task": name})
    experiment = experiment_from([layer], overrides, name if is_file else "setting", own_fitness, begun, defaults)
    return with_data_found(experiment, Path(name)) if is_file else experiment


def experiment_from(
    layers: Sequence[Layer],
    overrides: Overrides,
    source: object,
    own_fitness: str = "",
    begun: Experiment | None = None,
    more_defaults: Mapping[str, Any] = {},
) -> Experiment:
    """Later layers win, and the last `task` among them may name another file."""
    task, layers = _with_inherited(layers)
    layers = [Layer(migrated_experiment(table), folder) for table, folder in layers]
    for layer in layers:
        check_version(layer.value.get("version", VERSION), VERSION, source)
    given, tasks_own = _override_layers(overrides, Path()), _override_layers(task_named(task).settings, Path())
    tasks_own.append(Layer(more_defaults))
    chosen = [flattened(each.value).get("score.as_fitness") for each in (*tasks_own, *layers, *given)]
    has_other_fitness = bool(own_fitness or next((each for each in reversed(chosen) if each is not None), False))
    defaults, task_presets = _task_tables(task, has_other_fitness)
    own = [each for each in tasks_own if not (own_fitness and "success" in each.value)]
    first = [Layer(begun.table())] if begun and begun.task == task else [Layer(defaults), *own]
    last = Layer({"task": task} | ({"own_fitness": own_fitness} if own_fitness else {}))
    source = f"{source}, or a setting" if given and source != "setting" else source
    return _experiment(folded([*first, *layers, *given, last], task_presets), source)


def restored_experiment(table: Table, source: object) -> Experiment:
    """The experiment that a champion or a checkpoint carries."""
    table = migrated_experiment(table)
    check_version(table.get("version"), VERSION, source)
    experiment = _checked(table, source)
    return with_data_found(experiment, source) if isinstance(source, Path) else experiment


def changed(experiment: Experiment, overrides: Overrides, folder: Path = Path()) -> Experiment:
    given = _override_layers(overrides, folder)
    if not given:
        return experiment
    touched = {"vary", *(key for layer in given for key in layer.value)}
    first = Layer({key: value for key, value in experiment.table().items() if key in touched})
    task_presets = _task_tables(experiment.task, experiment.has_other_fitness)[1]
    return _experiment(experiment.table() | folded([first, *given], task_presets), "setting")


def changed_for_test(evolved: Experiment, overrides: Overrides, folder: Path = Path()) -> Experiment:
    """Other settings for a controller that is already evolved, and that remembers its own body."""
    experiment = changed(evolved, overrides, folder)
    is_same = experiment.evolved_for is not None or experiment.known_body == evolved.known_body
    return experiment if is_same else structs.replace(experiment, evolved_for=evolved.known_body)


def warn_of_idle_settings(experiment: Experiment, task: Task) -> None:
    """Name what was asked of the search, and will make no difference."""
    search, presets = experiment.search, _task_tables(experiment.task, experiment.has_other_fitness)[1]
    usual = {field.name: field.default for field in structs.fields(search)}
    usual |= presets["searches"].get(search.__struct_config__.tag, {})
    for key in experiment.algorithm.idle_settings(experiment, task):
        if key == "tuning" and getattr(search, key):
            log.warning("search.tuning needs a lone robot and a controller with sizes or weights, so this run breeds")
        elif key != "tuning" and getattr(search, key) != usual[key]:
            log.warning(f"search.{key} makes no difference to this search on this task")


def _experiment(table: Table, source: object) -> Experiment:
    # Twice, so that a default of 90 is stored as 90.0, as it is once it has been read back.
    return _checked(_checked(table, source).table(), source)


def _checked(table: Table, source: object) -> Experiment:
    experiment = checked(table, Experiment, source)
    try:
        task_named(experiment.task).check_channels(experiment)
        check_changes(experiment)
        check_vary(experiment)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    return experiment


def _override_layers(overrides: Overrides, folder: Path) -> list[Layer]:
    """Whole tables go before single keys, so the order in which they were given does not matter."""
    pairs = sorted(override_pairs(overrides), key=lambda pair: pair[0].count("."))
    for key, _ in pairs:
        if key in ("task", "version"):
            raise InputError(f"`{key}` cannot be overridden; name the task or its file instead")
    return [Layer(expanded({key: value}, "setting"), folder) for key, value in pairs]


def _names_a_file(name: str, folder: Path) -> bool:
    return bool(Path(name).suffix) or path_from(folder, name).is_file()


def _file_layer(path: Path) -> Layer:
    table = read_settings(path)
    if "task" not in table:
        hints = {"condition": "run it with `evotick study`", "width_cm": f"use --set arena={path}"}
        hint = next((f". This looks like another kind of file: {hints[key]}" for key in hints if key in table), "")
        raise InputError(f'{path} names no task; put task = "avoid" on its first line{hint}')
    return Layer(table, path.parent)


def _with_inherited(layers: Sequence[Layer]) -> tuple[str, list[Layer]]:
    """Return the task's name, and the layers with the files that `task` leads through before them."""
    layers = list(layers)
    naming = next((layer for layer in reversed(layers) if "task" in layer.value), Layer({"task": None}))
    for _ in range(MAX_FILES_DEEP):
        task = naming.value["task"]
        if not isinstance(task, str) or task in all_tasks() or not _names_a_file(task, naming.folder):
            task_named(task)
            return str(task), layers
        layers.insert(0, naming := _file_layer(path_from(naming.folder, task)))
    raise InputError(f"`task` leads through more than {MAX_FILES_DEEP} files; check that {task} does not name itself")


def _task_tables(name: str, has_other_fitness: bool) -> tuple[Table, Table]:
    """A task's settings; and its defaults for each kind of controller and each search."""
    table: Table = {}
    for file in task_named(name).settings_files:
        table = merged(table, read_settings(file))
    task_presets = {key: table.pop(key, {}) for key in _PRESET_KEYS}
    if has_other_fitness:
        table |= {"success": {}, "search": {"name": "default"}}
        task_presets["searches"] |= {"default": _OWN_FITNESS_SEARCH}
    return table, task_presets

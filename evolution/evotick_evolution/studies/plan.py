"""Read a study's file, and find every mistake in it before anything runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from evotick_evolution.config import Overrides, Table, checked, expanded, flattened, override_pairs, read_toml
from evotick_evolution.envs.scenario import Seed
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.kinds.filters import transferred
from evotick_evolution.runs.data_folders import with_data_digest
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.layers import Layer
from evotick_evolution.runs.loading import changed_for_test, experiment_from, warn_of_idle_settings
from evotick_evolution.runs.own_fitness import name_of, sample_scores, task_of
from evotick_evolution.tasks.base import Task
from evotick_runtime.errors import InputError

MAX_RUNS = 100_000

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Wire = Literal["tcp", "serial", "real-time"]


class _Test(Struct, forbid_unknown_fields=True):
    name: Name
    settings: Table = {}
    trials: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    wire: Wire | None = None
    group: Name | None = None


class _Condition(Struct, forbid_unknown_fields=True):
    name: Name
    settings: Table = {}
    test_settings: Table = {}
    stages: Annotated[tuple[Table, ...], Meta(min_length=1, max_length=100)] = ({},)
    test: Annotated[tuple[_Test, ...], Meta(max_length=100)] = ()


class _File(Struct, forbid_unknown_fields=True):
    condition: Annotated[list[_Condition], Meta(min_length=1, max_length=1000)]
    seeds: Annotated[int, Meta(ge=1, le=MAX_RUNS)] | Annotated[list[Seed], Meta(min_length=1)] = 5
    title: str = ""
    version: Literal[1] = 1
    settings: Table = {}
    test_settings: Table = {}
    baseline: Name | None = None
    test: Annotated[tuple[_Test, ...], Meta(max_length=100)] = ()


@dataclass(frozen=True)
class Test:
    """Fresh trials for the last stage's champion, under other settings."""

    name: str
    experiment: Experiment
    trials: int | None
    wire: Wire | None


@dataclass(frozen=True)
class Condition:
    name: str
    stages: list[Experiment]
    """Each starts from the last population of the one before."""
    tests: list[Test]
    given: list[str]
    """The keys that the study sets, to notice when one is taken out."""
    tasks: list[Task]
    """For each stage."""
    fitness_sample: list[float]


@dataclass(frozen=True)
class Plan:
    title: str
    seeds: list[int]
    conditions: list[Condition]
    baseline: str | None
    """The test of whose results the others' are given as shares."""
    groups: dict[str, list[str]]
    """Tests whose shares are also given together."""


def read_plan(
    path: Path,
    overrides: Overrides = (),
    seeds: int | None = None,
    begun: Mapping[str, Sequence[Experiment]] = {},
    fitness: FitnessFunction | None = None,
) -> Plan:
    """`overrides` apply to every stage, and `seeds` replaces the file's. `begun` has the stages that are stored."""
    file = checked(read_toml(path) | ({} if seeds is None else {"seeds": seeds}), _File, path)
    numbers = list(range(1, file.seeds + 1)) if isinstance(file.seeds, int) else file.seeds
    _check_distinct(numbers, f"{path}: the seed")
    _check_distinct([condition.name for condition in file.condition], f"{path}: the condition")
    if len(numbers) * sum(len(condition.stages) for condition in file.condition) > MAX_RUNS:
        raise InputError(f"{path} has more runs than the limit of {MAX_RUNS}")
    conditions = []
    for condition in file.condition:
        try:
            conditions.append(
                _condition(file, condition, path.parent, overrides, begun.get(condition.name, ()), fitness)
            )
        except InputError as error:
            raise InputError(f"{path}, condition {condition.name!r}: {error}") from None
    if file.baseline not in (None, *(test.name for test in file.test)):
        raise InputError(f"{path}: the baseline {file.baseline!r} must name one of the tests that all conditions have")
    groups: dict[str, list[str]] = {}
    for test in (*file.test, *(each for condition in file.condition for each in condition.test)):
        if test.group:
            groups.setdefault(test.group, []).append(test.name)
    return Plan(file.title or path.stem, numbers, conditions, file.baseline, groups)


def _condition(
    file: _File,
    condition: _Condition,
    folder: Path,
    overrides: Overrides,
    begun: Sequence[Experiment],
    fitness: FitnessFunction | None,
) -> Condition:
    stages: list[Experiment] = []
    stream, tests, given = np.random.default_rng(0), [], set[str]()
    tasks: list[Task] = []
    for number, stage in enumerate(condition.stages, 1):
        source = f"stage {number}"
        layers = [Layer(expanded(table, source), folder) for table in (file.settings, condition.settings, stage)]
        if any("seed" in layer.value for layer in layers):
            raise InputError("a study sets each run's seed; list them in `seeds` at the top")
        stored = begun[number - 1] if number <= len(begun) else None
        stages.append(_prepared(experiment_from(layers, overrides, source, name_of(fitness), stored), fitness))
        stages[-1].search.check_size(stages[-1].kind)
        tasks.append(task_of(stages[-1], fitness))
        warn_of_idle_settings(stages[-1], tasks[-1])
        keys = [*(key for layer in layers for key in flattened(layer.value)), *dict(override_pairs(overrides))]
        given |= {f"{key} in {source}" for key in keys}
        if number > 1:
            try:
                transferred(stages[-2].kind.paper_initial(stream), stages[-2].kind, stages[-1].kind, stream)
            except ValueError as error:
                raise InputError(f"stage {number} cannot start from the one before: {error}") from None
    _check_distinct([test.name for test in (*file.test, *condition.test)], "the test")
    for test in (*file.test, *condition.test):
        try:
            experiment = stages[-1]
            for settings in (file.test_settings, condition.test_settings, test.settings):
                experiment = changed_for_test(experiment, settings, folder)
            experiment = _prepared(experiment, fitness)
            if type(experiment.controller) is not type(stages[-1].controller) or (test.wire and experiment.voice):
                raise ValueError("it needs the same kind of controller, and a robot if it has a wire")
            experiment.kind.load(stages[-1].kind.dump(stages[-1].kind.paper_initial(stream)))
        except (InputError, ValueError) as error:
            raise InputError(f"test {test.name!r}: {error}") from None
        tests.append(Test(test.name, experiment, test.trials, test.wire))
    sample = [score for pair in zip(stages, tasks, strict=True) for score in sample_scores(*pair)]
    return Condition(condition.name, stages, tests, sorted(given), tasks, sample)


def seeded(experiment: Experiment, seed: int) -> Experiment:
    return structs.replace(experiment, seed=seed)


def _prepared(experiment: Experiment, fitness: FitnessFunction | None) -> Experiment:
    return with_data_digest(task_of(experiment, fitness).prepare(experiment))


def _check_distinct(values: list[int] | list[str], what: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(f"{what} {value!r} is given twice")
        seen.add(value)

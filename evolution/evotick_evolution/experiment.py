"""Every setting of a run, and how files and overrides combine into them."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from evotick_evolution.files import check_version
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.kinds.registry import AnyKind
from evotick_evolution.searches.registry import AnySearch
from evotick_evolution.searches.strategy import Strategy
from evotick_evolution.settings import Overrides, Table, checked, merged, nested, override_pairs, read_toml
from evotick_evolution.tasks.registry import TASKS, task_named
from evotick_runtime.errors import InputError
from evotick_runtime.seam import Body
from evotick_sims.arena import Arena
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.robot import Robot, steps_in
from evotick_sims.trials import Trial

VERSION = 1
MAX_TRIAL_STEPS = 100_000

Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
_KIND_KEYS = {"controller": "kind", "search": "name"}


class TrialSettings(Struct, frozen=True, forbid_unknown_fields=True):
    count: Annotated[int, Meta(ge=1, le=1000)] = 6
    step_s: Annotated[float, Meta(ge=1e-3, le=10)] = 0.2
    duration_s: Annotated[float, Meta(ge=1e-3, le=1e6)] = 200.0
    contact_ends: bool = True

    def __post_init__(self) -> None:
        if self.steps > MAX_TRIAL_STEPS:
            raise ValueError(f"{self.steps} steps a trial is more than the limit of {MAX_TRIAL_STEPS}")

    @property
    def steps(self) -> int:
        return steps_in(self.duration_s, self.step_s)


class Success(Struct, frozen=True, forbid_unknown_fields=True):
    """What a champion must do on `sets` fresh sets of trials. With no `fitness`, no run succeeds."""

    fitness: Finite | None = None
    crashes: Annotated[int, Meta(ge=0)] = 0
    squares: Finite = 0.0
    sets: Annotated[int, Meta(ge=1, le=1000)] = 30
    stop: bool = True


class Experiment(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: int = VERSION
    task: str
    seed: Seed = 1
    generations: Annotated[int, Meta(ge=1, le=1_000_000)] = 600
    rate_hz: Annotated[float, Meta(gt=0, le=10_000)] = 10.0
    own_fitness: str = ""
    """The name of the Python function that scores trials in place of the task's."""
    trial: TrialSettings = field(default_factory=TrialSettings)
    success: Success = field(default_factory=Success)
    controller: AnyKind = field(default_factory=Fpta)
    search: AnySearch = field(default_factory=Strategy)
    robot: Robot = field(default_factory=Robot)
    chip: ChipSettings = field(default_factory=ChipSettings)
    arena: Arena

    def body(self, seed: int) -> Body:
        from evotick_sims.body import SimulatedRobot

        return SimulatedRobot(self.arena, self.robot, Trial((checked(seed, Seed, "seed"),)))

    def scene(self) -> dict[str, Any]:
        robot = self.robot
        return {
            "title": self.task,
            "arena": self.arena.drawing(),
            "robot": {
                "radius_cm": robot.radius_cm,
                "ir_angles_deg": list(robot.ir_angles_deg),
                "ir_range_cm": robot.ir_range_cm,
            },
        }

    def table(self) -> Table:
        table: Table = _without_nones(msgspec.to_builtins(self))
        return table

    def changed(self, overrides: Overrides) -> "Experiment":
        return _overridden(self.table(), overrides)


def load_experiment(
    task_or_file: str | Path, overrides: Overrides = (), defaults: Table | None = None
) -> Experiment:
    """Start from the task's settings, with any of its tables replaced from `defaults`; then apply the rest."""
    name = str(task_or_file)
    is_file = name not in TASKS and (
        isinstance(task_or_file, Path) or Path(name).suffix or Path(name).is_file()
    )
    own = read_toml(Path(name)) if is_file else {"task": name}
    check_version(own.get("version", VERSION), VERSION, name)
    if "task" not in own:
        raise InputError(
            f'{name} names no task; put task = "avoid" on its first line. '
            f"If it is an arena, use --set arena={name}"
        )
    table = read_toml(task_named(own["task"]).settings_file) | (defaults or {})
    if "arena" in own:
        del table["arena"]  # A file's arena is all its own, and inherits no walls.
    table = _combined(table, own, Path(name).parent)
    checked(table, Experiment, name)
    return _overridden(table, overrides)


def restored_experiment(table: Table, source: Path) -> Experiment:
    """The experiment that a champion or a checkpoint carries."""
    check_version(table.get("version"), VERSION, source)
    experiment = checked(table, Experiment, source)
    task_named(experiment.task)
    return experiment


def _overridden(table: Table, overrides: Overrides) -> Experiment:
    for key, value in override_pairs(overrides):
        if key in ("task", "version"):
            raise InputError(f"`{key}` cannot be overridden; name the task or its file instead")
        if key == "arena":
            table = {name: setting for name, setting in table.items() if name != "arena"}
        table = _combined(table, nested(key, value), Path())
    return checked(table, Experiment, "setting")


def _combined(base: Table, changes: Table, folder: Path) -> Table:
    base, changes = dict(base), dict(changes)
    if isinstance(changes.get("arena"), str):
        path = folder / Path(changes["arena"].replace("\\", "/")).expanduser()
        changes["arena"] = read_toml(path)
        checked(changes["arena"], Arena, path)
    for key, kind_key in _KIND_KEYS.items():
        if isinstance(changes.get(key), str):
            changes[key] = {kind_key: changes[key]}
        # Another kind has other settings.
        if isinstance(changes.get(key), dict) and changes[key].get(kind_key) not in (
            None,
            base[key][kind_key],
        ):
            del base[key]
    return merged(base, changes)


def _without_nones(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return value

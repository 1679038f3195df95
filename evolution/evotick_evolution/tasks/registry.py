"""The tasks that an experiment can name."""

from evotick_evolution.tasks.avoid import AVOID
from evotick_evolution.tasks.base import NAMED, Task
from evotick_evolution.tasks.homing.maze import MAZE
from evotick_evolution.tasks.homing.task import HOMING
from evotick_evolution.tasks.light_switch import LIGHT_SWITCH
from evotick_evolution.tasks.predator_prey import PREDATOR_PREY
from evotick_evolution.tasks.t_maze import T_MAZE
from evotick_evolution.tasks.voice.task import VOICE
from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins

_BUILT_IN: dict[str, Task] = {
    "avoid": AVOID,
    "homing": HOMING,
    "maze": MAZE,
    "light-switch": LIGHT_SWITCH,
    "t-maze": T_MAZE,
    "predator-prey": PREDATOR_PREY,
    "voice": VOICE,
}


def all_tasks() -> dict[str, Task]:
    if taken := _BUILT_IN.keys() & NAMED.keys():
        del NAMED[name := taken.pop()]
        raise InputError(f"{name!r} is one of evotick's tasks; give yours another name")
    return _BUILT_IN | plugins("tasks") | NAMED


def task_named(name: object) -> Task:
    if not isinstance(name, str) or name not in all_tasks():
        raise InputError(f"unknown task {name!r}; choose from {', '.join(all_tasks())}, or give a .toml file")
    return all_tasks()[name]

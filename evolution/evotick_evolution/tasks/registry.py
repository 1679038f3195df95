"""The tasks that an experiment can name."""

from evotick_evolution.tasks.avoid import AVOID
from evotick_evolution.tasks.base import Task
from evotick_evolution.tasks.homing import HOMING, MAZE
from evotick_evolution.tasks.light_switch import LIGHT_SWITCH
from evotick_evolution.tasks.predator_prey import PREDATOR_PREY
from evotick_evolution.tasks.voice import VOICE
from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins

TASKS: dict[str, Task] = {
    "avoid": AVOID,
    "homing": HOMING,
    "maze": MAZE,
    "light-switch": LIGHT_SWITCH,
    "predator-prey": PREDATOR_PREY,
    "voice": VOICE,
    **plugins("tasks"),
}


def task_named(name: object) -> Task:
    if not isinstance(name, str) or name not in TASKS:
        raise InputError(f"unknown task {name!r}; choose from {', '.join(TASKS)}, or give a .toml file")
    return TASKS[name]

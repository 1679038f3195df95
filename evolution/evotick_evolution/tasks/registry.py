"""The tasks that an experiment can name."""

from evotick_evolution.tasks.avoid import AVOID
from evotick_evolution.tasks.base import Task
from evotick_runtime.errors import InputError

TASKS = {"avoid": AVOID}


def task_named(name: object) -> Task:
    if not isinstance(name, str) or name not in TASKS:
        raise InputError(f"unknown task {name!r}; choose from {', '.join(TASKS)}, or give a .toml file")
    return TASKS[name]

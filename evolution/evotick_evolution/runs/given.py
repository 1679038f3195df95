"""A user's own controller, wherever a champion is taken."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs

from evotick_evolution.config import Overrides
from evotick_evolution.kinds.base import Kind
from evotick_evolution.kinds.given import Given
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import DEFAULT_TASK, TaskOrFile, load_experiment
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.controllers.functions import Batched
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import ControlFunction, Controller, as_controller
from evotick_runtime.wheeled import LIGHT_NAMES, VISION_NAMES
from evotick_sims.trials import Trial

AnyController = str | Path | Champion | Controller | ControlFunction


@dataclass(frozen=True, eq=False)
class GivenChampion(Champion):
    """It has no genome, and its inputs are all that the robot senses."""

    genome: None = None

    def controller(self, trial: Trial | None = None) -> Controller:
        return as_controller(self.batched.copy())

    def encoded(self) -> bytes:
        raise InputError("a function or a policy has no genome to save; keep its own code or weights")

    def live(self) -> Controller:
        """The user's own object, and not a copy."""
        return as_controller(self.batched.source)

    def lacking_in(self, offered: Collection[str]) -> list[str]:
        return []

    @property
    def batched(self) -> Batched:
        assert isinstance(self.experiment.controller, Given)
        return self.experiment.controller.batched


def sensing_all(experiment: Experiment) -> Experiment:
    """With a controller that is told every sense. Light is one only if there is a lamp, or the settings name it."""
    task, named = task_named(experiment.task), required_channels(experiment.controller.inputs)
    is_dark = not experiment.required_arena().lamp
    senses = [name for name in experiment.robot.channels() if not (is_dark and name in LIGHT_NAMES) or name in named]
    return _with_controller(experiment, Kind((*senses, *task.variables(experiment)), task.commands()))


def without_filters(experiment: Experiment) -> Experiment:
    """With a controller that has the same inputs but for the evolved filters."""
    inputs = tuple(text for text in experiment.controller.inputs if not {*required_channels([text])} & {*VISION_NAMES})
    return _with_controller(experiment, Kind(inputs, experiment.controller.outputs))


def with_source(experiment: Experiment, source: Controller | ControlFunction) -> Experiment:
    inputs, outputs = experiment.controller.inputs, experiment.controller.outputs
    return _with_controller(experiment, Given(inputs, outputs, batched=Batched(source, inputs, outputs)))


def champion_of(controller: AnyController, task: TaskOrFile | None, settings: Overrides) -> Champion:
    if not isinstance(controller, str | Path | Champion):
        return GivenChampion(with_source(sensing_all(load_experiment(task or DEFAULT_TASK, settings)), controller))
    if task is not None:
        raise InputError("a champion brings its own task; change it with `settings` instead")
    return load_champion(controller, settings)


def workers_for(champion: Champion, workers: int | None) -> int | None:
    """A controller that cannot be copied, or that may own a device, stays in this process."""
    kind: Any = champion.experiment.controller
    return 1 if isinstance(kind, Given) and kind.batched.is_solitary else workers


def _with_controller(experiment: Experiment, kind: Kind) -> Experiment:
    """A rival that is of the experiment's own kind keeps that kind."""
    rival = experiment.rival and structs.replace(experiment.rival, controller=experiment.rival_kind)
    return structs.replace(experiment, controller=kind, rival=rival)

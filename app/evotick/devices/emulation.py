"""Emulated devices in a process of their own, which ends when this one does."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Self

import msgspec

from evotick_drivers.robots.registry import find_driver
from evotick_drivers.transport.faults import Faults, parse_faults
from evotick_evolution.config import Overrides, checked, override_pairs
from evotick_evolution.envs.scenario import Seed
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.given import without_filters
from evotick_evolution.runs.loading import DEFAULT_TASK, TaskOrFile, load_experiment
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.errors import InputError
from evotick_runtime.process.blocking import run_blocking
from evotick_runtime.process.subprocesses import Child
from evotick_sims.chip.cards import Cards, read_cards
from evotick_sims.trials import Trial

DEVICES = ("robot", "chip", "camera")
PHYSICS = ("evotick", "mujoco")

AnyFaults = Faults | str | Iterable[str]
"""`Faults`, or texts as on the command line: `"wifi"`, `["latency_s=0.05", "garble=0.01"]`."""


class Judges(msgspec.Struct, frozen=True):
    """Outside programs that stand in for our own models."""

    in_mujoco: bool = False
    cards: Cards | None = None
    """For a chip in ngspice."""


def judges_of(physics: str | None, cards: str | Path | None) -> Judges:
    if physics not in (None, *PHYSICS):
        raise InputError(f"unknown physics {physics!r}; choose from {', '.join(PHYSICS)}")
    return Judges(physics == "mujoco", None if cards is None else read_cards(cards))


class Setup(msgspec.Struct, frozen=True):
    """What to emulate. It is checked here, before a process is spent on it."""

    experiment: Experiment
    trial: Trial
    devices: tuple[str, ...] = DEVICES
    lockstep_s: float | None = None
    serial: bool = False
    faults: Faults = Faults()
    judges: Judges = Judges()
    port: int = 0

    def __post_init__(self) -> None:
        if self.judges.cards and "chip" not in self.devices:
            raise InputError("model cards are for an emulated chip, and nothing here uses one; leave them out")
        if "robot" in self.devices:
            if self.experiment.arena is None:
                raise InputError(f"the {self.experiment.task} task has no robot to emulate; choose another")
            find_driver(self.experiment.robot.model)


def beyond_protocols(experiment: Experiment, needs: Collection[str]) -> list[str]:
    """The channels of a user's own sensors and rules. Only a robot that is simulated in this process has them."""
    rules = task_named(experiment.task).rules
    robot = experiment.robot
    own = [each for each in robot.sensors if not (each is robot.lidar and find_driver(robot.model).carries_lidar)]
    senses = [*(each.channels for each in own), *(rule.variables for rule in rules)]
    return [name for names in senses for name in names if name in needs] + [
        name for rule in rules for name in rule.commands
    ]


def trial_of(experiment: Experiment, seed: int | None) -> Trial:
    return Trial((experiment.seed if seed is None else checked(seed, Seed, "seed"),))


def with_model(model: str | None, settings: Overrides) -> Overrides:
    return dict(([] if model is None else [("robot.model", model)]) + override_pairs(settings))


def as_faults(faults: AnyFaults) -> Faults:
    if isinstance(faults, Faults):
        return faults
    return parse_faults([faults] if isinstance(faults, str) else faults)


class Emulators:
    """Enter it with `with` or `async with`. Then `robot`, `chip` and `camera` are URLs."""

    robot: str
    chip: str
    camera: str

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    async def __aenter__(self) -> Self:
        # A user's controller stays here. It may be large, or impossible to send.
        setup = msgspec.structs.replace(self.setup, experiment=without_filters(self.setup.experiment))
        self._child = Child("emulator", "evotick.devices.emulator_host", (task_named(setup.experiment.task), setup))
        try:
            vars(self).update(await self._child.ready())
        except BaseException:
            self._child.kill()
            raise
        return self

    async def __aexit__(self, *_error: object) -> None:
        self._child.kill()

    def __enter__(self) -> Self:
        return run_blocking(self.__aenter__())

    def __exit__(self, *_error: object) -> None:
        self._child.kill()

    def pose(self) -> Mapping[str, float]:
        """Where the simulated robot was a moment ago: `x_cm`, `y_cm`, `heading_deg` and `touching`."""
        return self._child.newest()


def emulate(
    task: TaskOrFile = DEFAULT_TASK,
    *,
    settings: Overrides = (),
    seed: int | None = None,
    model: str | None = None,
    lockstep: bool = False,
    serial: bool = False,
    faults: AnyFaults = (),
    physics: str | None = None,
    cards: str | Path | None = None,
    port: int = 0,
) -> Emulators:
    """Serve a robot, a chip and a camera for the length of a `with` block.

    In `lockstep`, the robot takes one of the task's trial steps for each drive command.
    With `physics="mujoco"` the robot is in MuJoCo, and has a camera only if the task has.
    With `cards`, a file of SPICE models, the chip is in ngspice. `port` is the robot's, if not any free one.
    """
    experiment = load_experiment(task, with_model(model, settings))
    lockstep_s = experiment.trial.step_s if lockstep else None
    trial, judges = trial_of(experiment, seed), judges_of(physics, cards)
    devices = ("robot", "chip") if judges.in_mujoco and not experiment.camera else DEVICES  # Drawing needs OpenGL.
    return Emulators(Setup(experiment, trial, devices, lockstep_s, serial, as_faults(faults), judges, port))

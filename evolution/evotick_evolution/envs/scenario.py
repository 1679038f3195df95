"""The settings of a trial: the world, the robot, its controller, and what counts as success."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field, structs

from evotick_evolution.config import Table
from evotick_evolution.envs.changes import MAX_CHANGES, Change
from evotick_evolution.kinds.base import Kind, Names
from evotick_evolution.kinds.filters import Filtered
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.kinds.registry import AnyKind
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.damage import Damage
from evotick_runtime.errors import InputError
from evotick_runtime.recovery.self_model import SOUND_MOTORS, MotorMap
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES
from evotick_sims.arena import Arena
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.robot import Robot, Share, steps_in
from evotick_sims.sensors.base import Delay
from evotick_sims.sensors.panorama.camera import Camera

BUCKET_NAMES = tuple(f"bucket_{number}" for number in range(6))
MAX_TRIAL_STEPS = 100_000

Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Seconds = Annotated[float, Meta(ge=0, le=1e6)]
Trials = Annotated[int, Meta(ge=1, le=1000)]


class TrialSettings(Struct, frozen=True, forbid_unknown_fields=True):
    count: Trials = 6
    max_count: Trials = 1
    """If more than `count`, a genome is tried until its mean is known to within 5%, or this often."""
    average: Literal["worst-first", "mean"] = "worst-first"
    step_s: Annotated[float, Meta(ge=1e-3, le=10)] = 0.2
    duration_s: Annotated[float, Meta(ge=1e-3, le=1e6)] = 200.0
    contact_ends: bool = True
    scramble_chip: bool = False
    """Load a random configuration before each trial on a remote chip, to clear any stored charge."""

    def __post_init__(self) -> None:
        if self.steps > MAX_TRIAL_STEPS:
            raise ValueError(f"{self.steps} steps a trial is more than the limit of {MAX_TRIAL_STEPS}")

    @property
    def steps(self) -> int:
        return steps_in(self.duration_s, self.step_s)


class Success(Struct, frozen=True, forbid_unknown_fields=True):
    """What a champion must do in a test of `sets` fresh sets of trials. It takes `fitness` or `reached` to succeed."""

    fitness: Finite | None = None
    reached: Share = 0.0
    crashes: Annotated[int, Meta(ge=0)] | None = None
    squares: Finite = 0.0
    sets: Trials = 30
    stop: bool = True

    @property
    def is_set(self) -> bool:
        return self.fitness is not None or self.reached > 0


class Score(Struct, frozen=True, forbid_unknown_fields=True):
    """Keep the driving score beside the task's fitness."""

    windows_s: Annotated[tuple[tuple[Seconds, Seconds], ...], Meta(max_length=100)] = ()
    """Spans of a trial, each of which gets its own mean. By default there is one, of the whole trial."""
    as_fitness: bool = False
    """Let its mean over the whole trial replace the task's fitness."""

    def spans_s(self, trial: TrialSettings) -> dict[str, tuple[float, float]]:
        """By the names under which they are reported."""
        named = {f"score_{from_s:g}_to_{to_s:g}_s": (from_s, to_s) for from_s, to_s in self.windows_s}
        return named or {"score": (0.0, trial.duration_s)}


class Rival(Struct, frozen=True, forbid_unknown_fields=True):
    """The other species. Trials take turns among its `genomes`, which a co-evolution fills in."""

    role: Literal["prey", "predator"] = "prey"
    robot: Robot = field(default_factory=Robot)
    inputs: Names = IR_NAMES
    controller: AnyKind | None = None
    """Without one, the experiment's own with these `inputs`."""
    genomes: Annotated[tuple[Any, ...], Meta(max_length=10_000)] = ()


class Voice(Struct, frozen=True, forbid_unknown_fields=True):
    data: str = ""
    """A folder with a folder of recordings for each word. Without one, two words are synthesised."""
    words: Annotated[tuple[str, ...], Meta(max_length=2)] = ()
    """The word for a low output, and the word for a high one. By default, the folders in order."""
    gains: tuple[Annotated[float, Meta(gt=0, le=1e12)], ...] = ()
    """Each bucket's. By default, those with which the recordings fill the input range."""

    def __post_init__(self) -> None:
        if len(self.words) != len(set(self.words)) or len(self.words) == 1:
            raise ValueError("words must name two different words")
        if len(self.gains) not in (0, len(BUCKET_NAMES)):
            raise ValueError(f"gains must hold {len(BUCKET_NAMES)} numbers")


class EvolvedFor(Struct, frozen=True, forbid_unknown_fields=True):
    """The body that a champion knows. It keeps these faults on any other, as it has come to rely on them."""

    model: str
    dead_sensors: tuple[str, ...] = ()
    deadband_share: Share = 0.0
    harmed_sensors: tuple[str, ...] = ()
    motor_map: MotorMap = SOUND_MOTORS
    delay_s: Delay = 0.0
    """These three are not put on another body, but recovery does not take them for faults."""


class Scenario(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """An experiment without its search: all that it takes to score a genome."""

    task: str
    seed: Seed = 1
    rate_hz: Annotated[float, Meta(gt=0, le=10_000)] = 10.0
    trial: TrialSettings = field(default_factory=TrialSettings)
    success: Success = field(default_factory=Success)
    controller: AnyKind = field(default_factory=Fpta)
    robot: Robot = field(default_factory=Robot)
    chip: ChipSettings = field(default_factory=ChipSettings)
    arena: Arena | None = None
    camera: Camera | None = None
    rival: Rival | None = None
    voice: Voice | None = None
    score: Score | None = None
    recover: bool = False
    """Whether the robot looks for faults in itself, and makes up for them."""
    evolved_for: EvolvedFor | None = None
    """Filled in when a champion is given another robot."""
    vary: dict[str, Any] = {}
    """By a setting's dotted key, what each trial draws it from: `[low, high]` or `{"choice": [...]}`."""
    change: Annotated[tuple[Change, ...], Meta(max_length=MAX_CHANGES)] = ()
    """What happens in the course of every trial."""

    def __post_init__(self) -> None:
        if (self.arena is None) == (self.voice is None):
            raise ValueError("an experiment has an arena for its robot or recordings to listen to, and not both")
        if self.score and self.voice:
            raise ValueError("the driving score is for a robot, and this task has none")
        for from_s, to_s in self.score.windows_s if self.score else ():
            if not from_s + self.trial.step_s <= to_s <= self.trial.duration_s:
                raise ValueError(
                    f"score.windows_s: [{from_s:g}, {to_s:g}] must be a step or longer, and within a trial"
                )
        if self.rival:
            if self.camera:
                raise ValueError("robots with rivals cannot have the panoramic camera")
            check_channels(self.rival_kind, self.rival.robot.channels())
            for genome in self.rival.genomes:
                self.rival_kind.load(genome)

    @property
    def kind(self) -> Kind:
        """Of the whole genome: the controller, and the filters if there is a camera."""
        controller = self.controller
        has_filters = self.camera and controller.is_evolved
        return Filtered(controller.inputs, controller.outputs, inner=controller) if has_filters else controller

    @property
    def fitness_is_score(self) -> bool:
        return self.score is not None and self.score.as_fitness

    def required_arena(self) -> Arena:
        if self.arena is None:
            raise InputError(f"the {self.task} task has no robot; choose one that has")
        return self.arena

    def harmed_senses(self) -> list[str]:
        """Those that its robot's damage or any of its changes names."""
        robots = [self.robot, *(each.rebuilt(self.robot) for each in self.change if each.robot)]
        return [
            name
            for each in (*robots, *(each.damage_after(Damage()) for each in self.change))
            for name in each.harmed_senses()
        ]

    @property
    def known_body(self) -> EvolvedFor:
        robot = self.robot
        faults = tuple(robot.harmed_senses()), robot.motor_map, robot.delay_s
        faults = faults if self.controller.is_evolved else ((), SOUND_MOTORS, 0.0)
        return self.evolved_for or EvolvedFor(robot.model, robot.blind_channels(), robot.deadband_share, *faults)

    @property
    def known_sources(self) -> dict[str, tuple[str, ...]]:
        """How this robot's channels become the ones that the controller knows."""
        return self.robot.sources_without(self.known_body.dead_sensors)

    @property
    def rival_kind(self) -> Kind:
        assert self.rival
        return self.rival.controller or structs.replace(self.controller, inputs=self.rival.inputs)

    def table(self) -> Table:
        table: Table = _without_nones(msgspec.to_builtins(self))
        return table


AnyScenario = TypeVar("AnyScenario", bound=Scenario)


def check_changes(scenario: Scenario) -> None:
    """Raise ValueError unless each can be made in a simulated trial."""
    for number, change in enumerate(scenario.change, 1):
        try:
            if scenario.arena is None:
                raise ValueError("this task has no robot and no arena to change")
            if change.learning:
                raise ValueError("only `adapt` can change the learning; put that in its schedule")
            change.check(scenario.arena, scenario.robot)
            change.damage_after(Damage()).check_senses(change.robot_after(scenario.robot).channels())
        except ValueError as error:
            raise ValueError(f"change {number}: {error}") from None


def check_channels(kind: Kind, senses: Sequence[str], commands: Sequence[str] = WHEEL_NAMES) -> None:
    """Raise ValueError unless the controller fits a body with these channels."""
    if unknown := [name for name in required_channels(kind.inputs) if name not in senses]:
        groups = ", ".join(name for name in senses if not name.startswith("pixel_"))
        raise ValueError(f"the controller's input {unknown[0]!r} is not a sense here; there are {groups}")
    if len(set(kind.inputs)) < len(kind.inputs):
        raise ValueError("the controller has the same input twice")
    if kind.outputs != tuple(commands):
        raise ValueError(f"the controller's outputs must be {list(commands)}")


def _without_nones(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return [*map(_without_nones, value)] if isinstance(value, list | tuple) else value

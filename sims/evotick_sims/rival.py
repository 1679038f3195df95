"""Another robot for each robot to meet, until they touch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from msgspec import structs

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import POSE_NAMES
from evotick_sims.arena import Arena
from evotick_sims.rules import Rule
from evotick_sims.scene import POSE, Scene
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial, Use

_CONTACT_CM = 1e-6

Steering = Callable[[Floats, Flags], Floats]
"""Takes the rivals' readings and which of them are active, and returns their commands."""


def rival_trials(trials: Sequence[Trial]) -> list[Trial]:
    return [Trial((*trial.key, Use.RIVAL)) for trial in trials]


def _starting_anywhere(settings: WorldSettings) -> WorldSettings:
    arena, *arenas = (
        structs.replace(each, start_cm=None, start_heading_deg=None) for each in (settings.arena, *settings.arenas)
    )
    return replace(settings, arena=arena, arenas=arenas)


class RivalRule(Rule):
    """The rivals have a simulation of their own, and drive themselves. Both sides choose before either moves."""

    variables = tuple(f"rival_{name}" for name in POSE_NAMES)

    def __init__(
        self, settings: WorldSettings, own_radius_cm: float, steering_for: Callable[[Simulation], Steering]
    ) -> None:
        own = Rule()
        own.disc_radius_cm, self.disc_radius_cm = own_radius_cm, settings.robot.radius_cm
        self._settings = _starting_anywhere(replace(settings, robots=(), rules=[*settings.rules, own]))
        self._steering_for, self._contact_cm = steering_for, own_radius_cm + self.disc_radius_cm + _CONTACT_CM

    def start(self, scene: Scene, robots: Flags) -> None:
        if not robots.all():
            raise InputError("robots that have rivals can only start again all together")
        self._rivals = Simulation(self._settings, rival_trials(scene.trials), scene.copies, scene.state[POSE][:2])
        self._steer = self._steering_for(self._rivals)
        self._show_rivals(scene)
        cast(Simulation, scene).read_sensors()  # Stored champions were scored with this draw of the noise spent.

    def step(self, scene: Scene) -> None:
        commands = self._steer(self._rivals.sense(), self._rivals.active)
        self._rivals.move_disc(scene.state[POSE][:2])
        self._end_on_contact(scene, self._rivals)
        self._rivals.move(commands)
        self._show_rivals(scene)
        self._end_on_contact(self._rivals, scene)
        self._rivals.read_sensors()

    def arena_changed(self, scene: Scene, before: Arena) -> None:
        self._rivals.change(replace(self._settings, arena=scene.arena, arenas=cast(Simulation, scene).settings.arenas))
        self._rivals.move_disc(scene.state[POSE][:2])
        self._rivals.restart_sensors()
        self._show_rivals(scene)

    def _show_rivals(self, scene: Scene) -> None:
        first = scene.row_of(self.variables[0])
        scene.state[first : first + len(self.variables)] = poses = self._rivals.state[POSE]
        scene.move_disc(poses[:2])

    def _end_on_contact(self, mover: Scene, other: Scene) -> None:
        mover.active &= mover.distance_cm(other.state[POSE]) > self._contact_cm
        other.active[:] = mover.active

"""What happens in a task's world besides the robots' driving."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from evotick_runtime.arrays import Flags
from evotick_sims.arena import Arena
from evotick_sims.robot import steps_in
from evotick_sims.scene import Scene


class Rule:
    """A task's own state, in plain NumPy. Each simulation works on its own copy of the object."""

    variables: Sequence[str] = ()
    """Each is 0 when a trial starts. They are recorded, and a controller may have them as inputs."""
    commands: Sequence[str] = ()
    """Outputs that a controller must have after its wheels', from -1 to 1. They are read from the scene."""
    disc_radius_cm: float = 0.0
    """If not 0, there is a solid disc for `Scene.move_disc` to move."""

    def start(self, scene: Scene, robots: Flags) -> None:
        """The robots whose flag is set have just been put at their start."""

    def step(self, scene: Scene) -> None:
        """After each move, and before the sensors read. It may set its variables, place robots, or end their trials."""

    def arena_changed(self, scene: Scene, before: Arena) -> None:
        """The arena has been changed during a life."""


class Lamp(Rule):
    """The switch lights the lamp for good. A lamp with no switch is always lit."""

    variables = ("lit",)

    def start(self, scene: Scene, robots: Flags) -> None:
        self.step(scene)

    def step(self, scene: Scene) -> None:
        if switch := scene.arena.switch:
            (x_cm, y_cm), row = switch.centre_cm, scene.row_of("lit")
            _set_within()(scene.state, row, float(x_cm), float(y_cm), float(switch.radius_cm))
        else:
            scene["lit"] = 1.0

    def arena_changed(self, scene: Scene, before: Arena) -> None:
        if scene.arena.switch != before.switch:
            scene["lit"] = 0.0
            self.step(scene)


class TimedLamp(Rule):
    """Coming onto the switch lights a dark lamp for a while."""

    variables = Lamp.variables

    def start(self, scene: Scene, robots: Flags) -> None:
        if robots.all():
            self._steps_left, self._was_on_switch = np.zeros(len(robots)), np.zeros_like(robots)
        self._steps_left[robots], self._was_on_switch[robots] = 0, False
        self._press(scene)

    def step(self, scene: Scene) -> None:
        self._steps_left -= 1
        self._press(scene)

    def arena_changed(self, scene: Scene, before: Arena) -> None:
        if scene.arena.switch != before.switch:
            self.start(scene, np.ones_like(scene.active))

    def _press(self, scene: Scene) -> None:
        switch = scene.arena.switch
        assert switch
        is_on_switch = scene.distance_cm(switch.centre_cm) < switch.radius_cm
        pressed = is_on_switch & ~self._was_on_switch & (self._steps_left <= 0)
        self._steps_left[pressed], self._was_on_switch = steps_in(scene.arena.lamp_s, scene.step_s), is_on_switch
        scene["lit"] = self._steps_left > 0


@cache
def _set_within() -> Callable[..., None]:
    from evotick_sims.sensors.light import set_within  # Late, as reading a task must not wait for numba.

    return set_within


def arena_rules(arena: Arena) -> list[Rule]:
    """Those that the things in an arena bring with them, whatever the task."""
    if arena.switch and arena.lamp_s:
        return [TimedLamp()]
    return [Lamp()] if arena.lamp or arena.switch else []

"""What healthy proximity sensors would read, for scores that blindness must not raise."""

from typing import cast

import numpy as np
from msgspec import structs

from evotick_runtime.arrays import Flags
from evotick_runtime.wheeled import IR_NAMES, TRUE_PROXIMITY
from evotick_sims.arena import Arena
from evotick_sims.rules import Rule
from evotick_sims.scene import HEADING_RAD, Scene
from evotick_sims.simulation import Simulation, WorldSettings


class TrueProximity(Rule):
    """The highest reading of a twin that goes wherever the robot does, with sound sensors and among white obstacles."""

    variables = (TRUE_PROXIMITY,)

    def __init__(self) -> None:
        self._twin: Simulation | None = None

    def start(self, scene: Scene, robots: Flags) -> None:
        if self._twin is None:
            settings = cast(Simulation, scene).settings
            arena, *arenas = map(_white, (settings.arena, *settings.arenas))
            healthy = WorldSettings(arena, settings.robot.sound(), scene.step_s, arenas=arenas)
            self._twin = Simulation(healthy, scene.trials, scene.copies)
        self.step(scene)

    def step(self, scene: Scene) -> None:
        assert self._twin
        self._twin.state[: HEADING_RAD + 1] = scene.state[: HEADING_RAD + 1]
        self._twin.read_sensors()
        scene[TRUE_PROXIMITY] = np.max(self._twin.sense()[: len(IR_NAMES)], axis=0)


def _white(arena: Arena) -> Arena:
    cylinders = tuple(structs.replace(each, reflectance=1.0) for each in arena.cylinders)
    return structs.replace(arena.painted(1.0), cylinders=cylinders, lamp=None)

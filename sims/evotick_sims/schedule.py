"""Changes to a simulated world at set times in each trial."""

from collections.abc import Sequence
from typing import cast

from evotick_runtime.arrays import Flags
from evotick_runtime.errors import InputError
from evotick_sims.robot import steps_in
from evotick_sims.rules import Rule
from evotick_sims.scene import Scene
from evotick_sims.simulation import Simulation, WorldSettings


class Schedule(Rule):
    """`stages` holds times in order, each with the world from then on. A zone that moves has its place as variables."""

    def __init__(self, first: WorldSettings, stages: Sequence[tuple[float, WorldSettings]]) -> None:
        self._first, self._stages, self._done = first, stages, 0
        zones = first.arena.zones()
        self._moving = [name for name in zones if any(each.arena.zones()[name] != zones[name] for _, each in stages)]
        self.variables = [f"{name}_{axis}_cm" for name in self._moving for axis in "xy"]

    def start(self, scene: Scene, robots: Flags) -> None:
        if not robots.all():
            raise InputError("robots whose world changes on a schedule can only start again all together")
        if self._done:
            cast(Simulation, scene).change(self._first)
        self._steps, self._done = -1, 0
        self.step(scene)

    def step(self, scene: Scene) -> None:
        self._steps += 1
        done = self._done
        while self._done < len(self._stages) and steps_in(self._stages[self._done][0], scene.step_s) <= self._steps:
            self._done += 1
        if self._done > done:
            cast(Simulation, scene).change(self._stages[self._done - 1][1])
        if self._done > done or not self._steps:
            places_cm = (place_cm for name in self._moving for place_cm in scene.arena.zones()[name].centre_cm)
            for name, place_cm in zip(self.variables, places_cm, strict=True):
                scene[name] = place_cm

"""A simulated world that changes under a running robot, and the score that the robot earns in it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from msgspec import structs

from evotick_evolution.adaptation.periods import Period, Periods
from evotick_evolution.envs.changes import Change
from evotick_evolution.envs.robots import simulated_robot
from evotick_evolution.envs.scenario import Score
from evotick_evolution.envs.tick_recorder import TickRecorder
from evotick_evolution.envs.vary import drawn
from evotick_evolution.runs.champion import Champion
from evotick_evolution.tasks.base import Task, one_each
from evotick_evolution.tasks.driving_score import scores_of
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_sims.trials import Trial


class OnlineScorer:
    """An observer. It scores one trial's length at a time, so that its memory does not grow."""

    def __init__(self, champion: Champion, task: Task, trial: Trial) -> None:
        self._experiment, self._task = (
            structs.replace(drawn(champion.experiment, trial), change=(), score=Score()),
            task,
        )
        self.robot = simulated_robot(self._experiment, task.rules, trial, champion.genome)
        self.periods = Periods()

    def inspect(self) -> Mapping[str, float]:
        return {
            f"{name}_{axis}_cm": float(place_cm)
            for name, zone in self._experiment.required_arena().zones().items()
            for axis, place_cm in zip("xy", zone.centre_cm, strict=True)
        }

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        self._step_s, self._request_stop = 1 / info.rate_hz, request_stop
        self._open_window()

    def observe(self, tick: Tick) -> None:
        self._window.add(tick)
        if not self.robot.simulation.active[0]:  # It has met its rival.
            self._request_stop()
        elif self._window.steps == self._window.room:
            self._score_window()
            self._open_window()

    def change(self, change: Change) -> None:
        self._end_period()
        if change.is_of_the_world:
            arena, robot = change.arena_after(self._experiment.required_arena()), change.rebuilt(self._experiment.robot)
            self._experiment, simulation = (
                structs.replace(self._experiment, arena=arena, robot=robot),
                self.robot.simulation,
            )
            simulation.change(replace(simulation.settings, arena=arena, robot=robot))
        self._open_window()

    async def close(self, ending: str) -> None:
        self._end_period()

    def _open_window(self) -> None:
        self._window = TickRecorder(self._experiment, self.robot)
        self._window.begin()

    def _score_window(self) -> None:
        if steps := self._window.steps:
            run = self._window.trajectory(whole_trial=not self.robot.simulation.active[0])
            fitness = float(one_each(self._task.fitness, run)[0])
            fitness *= self._window.room / steps if self._task.is_summed else 1
            self.periods.add(Period(steps * self._step_s, fitness, float(scores_of(run)[:steps].mean())))

    def _end_period(self) -> None:
        self._score_window()
        self.periods.end()

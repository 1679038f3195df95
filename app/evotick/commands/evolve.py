"""`evolve`: from settings to a run folder with a champion and a report."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evotick.commands.backends import ChipUrls, open_backend
from evotick.commands.observers import watch_evolution
from evotick.commands.progress import progress_bar
from evotick.commands.results import Result
from evotick.commands.scenes import arena_scene
from evotick.reports.run import write_report
from evotick_evolution.analysis.traces import in_sample_arena, paths_cm, sample_run
from evotick_evolution.config import Overrides, override_pairs
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.kinds.base import Kind
from evotick_evolution.runs.checkpoint import Checkpoint, load_checkpoint
from evotick_evolution.runs.folder import RunFolder
from evotick_evolution.runs.loading import TaskOrFile, load_experiment, warn_of_idle_settings
from evotick_evolution.runs.loop import (
    ON_CHIP,
    ON_ROBOT,
    best_so_far,
    initialise,
    outcome_of,
    rival_champion,
    run_generations,
)
from evotick_evolution.runs.own_fitness import name_of, task_of
from evotick_evolution.searches.base import Search
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock
from evotick_runtime.process.stopping import StopRequest

_PATHS_EVERY_S = 2.0


@dataclass(frozen=True)
class Evolved(Result):
    success: bool | None
    """Whether the champion passed validation. None if there is no bar to meet."""
    generations: int
    evaluations: int
    fitness: float | None
    """The champion's mean score over fresh sets of trials, which decided nothing."""
    reached: float | None
    """The share of those trials, or of the words in them, that reached the task's goal."""
    crashes: int | None
    squares: float | None
    """These two are None on a robot, which cannot tell."""
    trials: int
    """How many fresh trials the figures above come from."""
    champion: Path
    report: Path


def evolve(
    task: TaskOrFile = "avoid",
    *,
    out: str | Path,
    seed: int | None = None,
    generations: int | None = None,
    controller: str | Kind | None = None,
    search: str | Search | None = None,
    arena: str | Path | dict[str, Any] | None = None,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    start_from: str | Path | None = None,
    data: str | Path | None = None,
    chip: ChipUrls = None,
    robot: str | Body | None = None,
    clock: Clock | None = None,
    workers: int | None = None,
    progress: bool = True,
    dashboard: bool = False,
    port: int = 0,
) -> Evolved:
    """Evolve a controller for a task or an experiment file. The same call on the same `out` resumes.

    A run resumes with its stored settings. Any that are given must agree with those, but for `generations`.
    With `robot`, every trial is played on that robot and scored from its own senses. A `VirtualClock` is for
    an emulator in lockstep.
    """
    named = {"seed": seed, "generations": generations, "controller": controller, "search": search}
    named |= {"arena": arena, "voice.data": data}  # type: ignore[dict-item]
    overrides = {key: value for key, value in named.items() if value is not None} | dict(override_pairs(settings))
    resumed = RunFolder(out).stored()
    if robot and chip:
        raise InputError("trials are played on a robot or on remote chips, and not on both; leave one out")
    if robot:
        from evotick.commands.evolve_on_robot import defaults_for, robot_backend  # Others need not load the drivers.
    defaults = defaults_for(robot) if robot else {}
    experiment = load_experiment(task, overrides, name_of(fitness), resumed.experiment if resumed else None, defaults)
    goal = task_of(experiment, fitness)
    warn_of_idle_settings(experiment, goal)
    earlier = load_checkpoint(RunFolder(start_from).checkpoint_file) if start_from else None
    stop = StopRequest()
    on_robot = robot_backend(robot, experiment, goal, RunFolder(out).path, stop, clock) if robot else None
    first = initialise(experiment, goal, earlier, ON_ROBOT if robot else ON_CHIP * bool(chip), resumed)
    with ExitStack() as stack:
        backend = stack.enter_context(on_robot or open_backend(chip, workers))
        folder = stack.enter_context(RunFolder(out))
        checkpoint = folder.resume(first)
        show = stack.enter_context(progress_bar(checkpoint, progress))
        publish = stack.enter_context(_dashboard(checkpoint, backend, port, stop)) if dashboard else None

        def keep_going(latest: Checkpoint) -> bool:
            show(latest)
            return publish(latest) if publish else True

        outcome = outcome_of(run_generations(checkpoint, goal, backend, folder.save, keep_going), goal, backend)
        outcome.champion.save(folder.champion_file)
        if experiment.rival:
            rival_champion(outcome.checkpoint).save(folder.rival_file)
        with folder.dispensable():
            write_report(folder.report_file, outcome, goal, backend)
    summary, champion = outcome.summary, outcome.champion
    return Evolved(
        outcome.success,
        champion.generation,
        outcome.evaluations,
        champion.fitness,
        summary.reached if goal.reached else None,
        None if robot else summary.crashes,
        None if robot else summary.squares,
        summary.trials,
        folder.champion_file,
        folder.report_file,
    )


@contextmanager
def _dashboard(
    resumed: Checkpoint, backend: Backend, port: int, stop: StopRequest
) -> Iterator[Callable[[Checkpoint], bool]]:
    """Yield a function that publishes a generation, and returns false once the stop button is pressed."""
    experiment, paths_due_s = resumed.experiment, 0.0
    with watch_evolution(
        scene=arena_scene(in_sample_arena(experiment)), request_stop=stop.request, port=port
    ) as watcher:

        def publish(latest: Checkpoint) -> bool:
            nonlocal paths_due_s
            message = latest.history[-1].row()
            if experiment.arena and time.monotonic() >= paths_due_s:
                run = sample_run(best_so_far(latest), backend)
                message["paths"] = [path_cm[::2].tolist() for path_cm in paths_cm(run)]
                paths_due_s = time.monotonic() + _PATHS_EVERY_S
            watcher.publish(message)
            return not stop.reason

        for generation in resumed.history:
            watcher.publish(generation.row())
        yield publish

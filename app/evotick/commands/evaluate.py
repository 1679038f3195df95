"""`evaluate`: score a champion on fresh trials."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from evotick.commands.backends import open_backend
from evotick.commands.results import Result
from evotick.devices.emulation import Judges, beyond_protocols, judges_of
from evotick_evolution.config import Overrides, checked
from evotick_evolution.envs.scenario import Seed
from evotick_evolution.envs.trajectory import FitnessFunction, Trajectory
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.scores import Scores, concatenated
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.evaluation.summary import summary_of, trials_passed
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.given import AnyController, champion_of, workers_for
from evotick_evolution.runs.loading import TaskOrFile
from evotick_evolution.runs.own_fitness import name_of, task_of
from evotick_evolution.tasks.base import Task
from evotick_runtime.errors import InputError
from evotick_runtime.output import atomic_file, claim_file
from evotick_sims.trials import Trial

MAX_TRIALS = 1_000_000
WIRES = ("tcp", "serial", "real-time")
_TRACE_GROUP = 48


@dataclass(frozen=True)
class Evaluated(Result):
    fitness: float | None
    """The mean, over sets of trials, of the score that evolution reports."""
    success_rate: float | None
    """None if there is no bar for success, or the bar is for another fitness function."""
    crash_rate: float
    squares: float
    trials: int
    steps: int
    """Robot-steps in all the trials together."""
    unsettled_steps: int
    """Those on which the chip model's currents did not balance."""
    scores: dict[str, float]
    """With `[score]` set, the mean driving score in each of its windows."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data, with each window's score as one of them."""
        return {name: value for name, value in super().to_dict().items() if name != "scores"} | self.scores


def evaluate(
    champion: AnyController,
    task: TaskOrFile | None = None,
    *,
    trials: int | None = None,
    seed: int = 0,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    trace: str | Path | None = None,
    chip: str | None = None,
    wire: str | None = None,
    physics: str | None = None,
    cards: str | Path | None = None,
    workers: int | None = None,
) -> Evaluated:
    """Score a champion, a function or a `Controller` on trials that no evolution uses, as many as its test has.

    `task` is for the last two, which run as in `simulate`.
    With `wire` ("tcp", "serial" or "real-time"), they run on the emulators, and are one set by default.
    `physics="mujoco"` puts the robot in MuJoCo, and `cards`, a file of SPICE models, puts the chip in ngspice.
    Either makes "tcp" the default wire.
    """
    judges = judges_of(physics, cards)
    wire = "tcp" if wire is None and judges != Judges() else wire
    is_given = not isinstance(champion, str | Path | Champion)
    evolved = champion_of(champion, task, settings if is_given else ())
    champion = evolved if is_given else evolved.changed(settings)
    experiment = champion.experiment
    count = (1 if wire else experiment.success.sets) * experiment.trial.count if trials is None else trials
    chosen, goal = evaluation_trials(count, seed), task_of(experiment, fitness)
    if trace is not None and Path(trace).suffix.lower() != ".csv":
        raise InputError(f"a trace is a CSV file, so its name must end in .csv, unlike {trace}")
    if wire not in (None, *WIRES):
        raise InputError(f"unknown wire {wire!r}; choose from {', '.join(WIRES)}")
    with nullcontext() if trace is None else claim_file(Path(trace)):
        scores = _play(champion, goal, chosen, trace, chip, wire, judges, workers_for(champion, workers))
    return evaluated(scores, experiment, evolved.experiment, fitness)


def evaluated(scores: Scores, experiment: Experiment, was: Experiment, fitness: FitnessFunction | None) -> Evaluated:
    """Sum up one genome's trials in `experiment`. It was evolved in `was`."""
    summary, bar, count = summary_of(scores, experiment.trial), experiment.success, scores.fitness.size
    is_same_fitness = name_of(fitness) == was.own_fitness and experiment.fitness_is_score == was.fitness_is_score
    is_own_scale = is_same_fitness or bar.fitness != was.success.fitness
    windows = experiment.score.spans_s(experiment.trial) if experiment.score else {}
    return Evaluated(
        summary.fitness if math.isfinite(summary.fitness) else None,
        float(trials_passed(scores, bar).mean()) if bar.reached or (bar.is_set and is_own_scale) else None,
        summary.crashes / count,
        summary.squares,
        count,
        int(scores["steps"].sum()),
        int(scores.or_zeros("unsettled_steps").sum()),
        {name: float(scores["driving_scores"][..., place].mean()) for place, name in enumerate(windows)},
    )


def evaluation_trials(count: int, seed: int) -> list[Trial]:
    count = checked(count, Annotated[int, Meta(ge=1, le=MAX_TRIALS)], "trials")  # type: ignore[arg-type]
    return fresh_trials(checked(seed, Seed, "seed"), StreamId.EVALUATION, 0, count)


def _play(
    champion: Champion,
    task: Task,
    trials: Sequence[Trial],
    trace: str | Path | None,
    chip: str | None,
    wire: str | None,
    judges: Judges,
    workers: int | None,
) -> Scores:
    if wire is None:
        with open_backend(chip, workers) as backend:
            evaluate = Evaluator(champion.experiment, task, backend)
            groups = (trials[first : first + _TRACE_GROUP] for first in range(0, len(trials), _TRACE_GROUP))
            _write_trace(trace, task, (evaluate.trajectory(champion.genome, group) for group in groups))
            return evaluate([champion.genome], trials)
    from evotick.devices.loopback import evaluate_over_wire

    task.prepare(champion.experiment)
    if names := beyond_protocols(champion.experiment, champion.needs):
        raise InputError(f"no robot's protocol carries {names[0]}; leave out the wire")
    runs = evaluate_over_wire(champion, trials, wire, chip, judges)
    _write_trace(trace, task, runs)
    return concatenated([Scores({name: values[None] for name, values in task.measure(run).items()}) for run in runs], 1)


def _write_trace(path: str | Path | None, task: Task, runs: Iterable[Trajectory]) -> None:
    if path is None:
        return
    with atomic_file(Path(path)) as file:
        done = 0
        for run in runs:
            columns = {"trial": done + np.arange(run.running.shape[1]), "t_s": run.t_s} | task.columns(run)
            if not done:
                csv.writer(header := io.StringIO(), lineterminator="\n").writerow(columns)
                file.write(header.getvalue().encode())
            rows = np.column_stack([run.lived(values) for values in columns.values()])
            line = ",".join(["%.10g"] * len(columns)) + "\n"
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).encode())
            done += run.running.shape[1]

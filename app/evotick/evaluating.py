"""`evaluate`: score a champion on fresh trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from evotick.benches import open_bench
from evotick.results import Result
from evotick_evolution.benches import Bench
from evotick_evolution.champion import Champion, load_champion
from evotick_evolution.evolution import Evolution, Purpose, fresh_trials
from evotick_evolution.experiment import Seed
from evotick_runtime.files import atomic_file
from evotick_evolution.judging import record_of, trials_passed
from evotick_evolution.own_fitness import task_of
from evotick_evolution.settings import Overrides, checked
from evotick_evolution.traces import TRACE_COLUMNS, traces_of
from evotick_evolution.trajectory import FitnessFunction
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

MAX_TRIALS = 1_000_000
_TRACE_GROUP = 48


@dataclass(frozen=True)
class Evaluated(Result):
    fitness: float | None
    """The mean, over sets of trials, of the rank-weighted score that evolution uses."""
    success_rate: float
    crash_rate: float
    squares: float
    trials: int
    steps: int
    """Robot-steps in all the trials together."""


def evaluate(
    champion: str | Path | Champion,
    *,
    trials: int | None = None,
    seed: int = 0,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    trace: str | Path | None = None,
    chip: str | None = None,
    workers: int | None = None,
) -> Evaluated:
    """Score a champion on trials that no evolution uses; by default, as many as the success check has."""
    champion = load_champion(champion, settings)
    experiment = champion.experiment
    count = experiment.success.sets * experiment.trial.count if trials is None else trials
    count = checked(count, Annotated[int, Meta(ge=1, le=MAX_TRIALS)], "trials")  # type: ignore[arg-type]
    chosen = fresh_trials(checked(seed, Seed, "seed"), Purpose.EVALUATION, 0, count)
    task = task_of(experiment, fitness)
    with open_bench(experiment, chip, workers) as bench:
        if trace is not None:
            _write_trace(Path(trace), champion, bench, chosen)
        scores = Evolution(experiment, task, bench).score(champion.genome[None], chosen)
    record = record_of(scores, experiment.trial.count)
    return Evaluated(
        record.fitness if math.isfinite(record.fitness) else None,
        float(trials_passed(scores, experiment.success).mean()),
        record.crashes / count,
        record.squares,
        count,
        int(scores.steps.sum()),
    )


def _write_trace(path: Path, champion: Champion, bench: Bench, trials: Sequence[Trial]) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"a trace is a CSV file, so its name must end in .csv, unlike {path}")
    with atomic_file(path) as file:
        file.write(",".join(["trial", *TRACE_COLUMNS]).encode() + b"\n")
        for first in range(0, len(trials), _TRACE_GROUP):
            group = traces_of(
                champion.experiment, bench, champion.genome, trials[first : first + _TRACE_GROUP]
            )
            for number, trace in enumerate(group, first):
                np.savetxt(file, np.insert(trace.rows, 0, number, axis=1), fmt="%.10g", delimiter=",")

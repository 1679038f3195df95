"""`sweep`: a champion's score as each setting moves away from the nominal one."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from msgspec import Meta

from evotick.commands.evaluate import Evaluated, evaluated, evaluation_trials
from evotick.commands.results import Result, new_folder_beside
from evotick.reports.pages import write_page
from evotick_evolution.config import Overrides, checked, override_pairs
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_evolution.runs.own_fitness import task_of
from evotick_evolution.sim_to_real.margins import Axis, Point, axis_of, holds, margin, usual_axes
from evotick_runtime.errors import InputError
from evotick_runtime.output import claim_folder, write_atomically, write_table

_SETS = 10
_Share = Annotated[float, Meta(gt=0, le=1)]
_Values = Annotated[list[Any], Meta(min_length=1, max_length=1000)]


@dataclass(frozen=True)
class Swept(Result):
    fitness: float
    crash_rate: float
    """Both are on the nominal robot."""
    trials: int
    """At each point. All points have the same ones."""
    points: list[dict[str, Any]]
    """Each has a `setting`, its `value`, `fitness`, the share `kept`, `success_rate`, `crash_rate` and `holds`."""
    margins: dict[str, list[Any]]
    """For each setting, the values round the nominal one at which the champion holds."""
    table: Path
    figure: Path
    report: Path

    def __str__(self) -> str:
        lines = [f"Nominal fitness {self.fitness:.4g}, with crashes in {self.crash_rate:.0%} of {self.trials} trials."]
        for name, held in self.margins.items():
            own = [point for point in self.points if point["setting"] == name]
            lines += ["", f"{name}: holds at {', '.join(map(_shown, held)) or 'no value'}"]
            lines.append("  value  " + "".join(f"{_shown(point['value']):>7}" for point in own))
            for label, column in (("kept", "kept"), ("crashed", "crash_rate")):
                cells = ("-" if point[column] is None else f"{point[column]:.0%}" for point in own)
                lines.append(f"  {label:7}" + "".join(f"{cell:>7}" for cell in cells))
        return "\n".join([*lines, "", f"Report: {self.report.resolve()}"])


def sweep(
    champion: str | Path | Champion,
    *,
    out: str | Path | None = None,
    over: Overrides = (),
    keep: float = 0.9,
    trials: int | None = None,
    seed: int = 0,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    workers: int | None = None,
) -> Swept:
    """Score a champion against delay, lag, deadband, noise, gains, reflectance and die, one at a time.

    The robot is otherwise the nominal one. `over` gives other settings, each with its list of values. The champion
    holds where it has `keep` of its fitness, and crashes in at most 5% more of its trials.
    The new folder `out` gets a table, a figure and a report.
    """
    nominal, keep = _nominal(load_champion(champion)).changed(settings), checked(keep, _Share, "keep")
    experiment, task = nominal.experiment, task_of(nominal.experiment, fitness)
    chosen = evaluation_trials(_SETS * experiment.trial.count if trials is None else trials, seed)
    own_axes = [axis_of(nominal, key, checked(values, _Values, key)) for key, values in override_pairs(over)]
    if not (axes := own_axes or list(usual_axes(nominal))):
        raise InputError("this champion has no robot and no chip; say what to sweep it over")
    variants = [[nominal.changed({axis.key: value}) for value in axis.settings] for axis in axes]
    with claim_folder(Path(out)) if out else nullcontext() as folder, LocalBackend(workers) as backend:

        def score(variant: Champion) -> Evaluated:
            scores = Evaluator(variant.experiment, task, backend)([variant.genome], chosen)
            return evaluated(scores, variant.experiment, experiment, fitness)

        if (usual := score(nominal)).fitness is None:
            raise InputError("this champion's fitness is not a finite number, so there is nothing to compare with")
        points = [_points(axis, [*map(score, own)], usual, keep) for axis, own in zip(axes, variants, strict=True)]
        folder = folder or new_folder_beside(champion, "sweep")
        result = Swept(
            usual.fitness,
            usual.crash_rate,
            len(chosen),
            [point._asdict() for own in points for point in own],
            {axis.name: margin(axis, own) for axis, own in zip(axes, points, strict=True)},
            *(folder / name for name in ("sweep.csv", "sweep.svg", "report.html")),
        )
        _write(result, nominal, axes, points, keep)
    return result


def _nominal(champion: Champion) -> Champion:
    """Layouts and changes are a part of the task, so they go on varying."""
    vary = champion.experiment.vary
    kept = {key: vary[key] for key in vary if key.startswith(("arena.", "change."))}
    return champion.changed({"vary": {}}).changed({"vary": kept})


def _points(axis: Axis, results: Sequence[Evaluated], usual: Evaluated, keep: float) -> list[Point]:
    assert usual.fitness is not None
    return [
        Point(
            axis.name,
            value,
            each.fitness,
            each.fitness / usual.fitness if each.fitness is not None and usual.fitness > 0 else None,
            each.success_rate,
            each.crash_rate,
            holds(each.fitness, each.crash_rate, usual.fitness, usual.crash_rate, keep),
        )
        for value, each in zip(axis.values, results, strict=True)
    ]


def _write(
    result: Swept, champion: Champion, axes: Sequence[Axis], points: Sequence[Sequence[Point]], keep: float
) -> None:
    from evotick.reports.figures.margins import margins_figure

    write_table(result.table, result.points, Point._fields)
    write_atomically(result.figure, (figure := margins_figure(axes, points)).encode())
    margins = [{"setting": name, "holds at": ", ".join(map(_shown, held))} for name, held in result.margins.items()]
    write_page(
        result.report,
        f"{champion.experiment.task}: margins",
        f"It holds where it keeps {keep:.0%} of its fitness, and crashes in at most 5% more of its trials.",
        {"Nominal fitness": result.fitness, "Crashed": f"{result.crash_rate:.0%}", "Trials a point": result.trials},
        {"Margins": margins, "Fitness and crashes": figure, "Every point": result.points},
        tomli_w.dumps(champion.experiment.table()),
    )


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)

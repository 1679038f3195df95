"""`study`: conditions by seeds, with tables, statistics and one report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evotick.commands.progress import counter
from evotick.commands.results import Result
from evotick.reports.pages import Rows, write_page
from evotick_evolution.config import MAX_FILE_BYTES, Overrides
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.runs.champion import Champion
from evotick_evolution.studies.folder import StudyFolder
from evotick_evolution.studies.jobs import Finished
from evotick_evolution.studies.plan import Plan, Test, read_plan
from evotick_evolution.studies.pools import cluster_pool, local_pool
from evotick_evolution.studies.scheduler import Outcome, runs_of, schedule_runs
from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text
from evotick_runtime.output import write_atomically, write_table


@dataclass(frozen=True)
class Studied(Result):
    runs: int
    summary: list[dict[str, Any]]
    transfer: list[dict[str, Any]]
    comparisons: list[dict[str, Any]]
    report: Path
    shares: list[dict[str, Any]]
    """Empty unless the study has a baseline."""


def study(
    file: str | Path,
    *,
    out: str | Path,
    seeds: int | None = None,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    cluster: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Studied:
    """Run a study's file. The same call on the same `out` resumes, wherever it runs.

    `fitness` replaces the task's in every condition and test, as it does in `evolve`.
    """
    if cluster and workers is not None:
        raise InputError("a cluster has its own workers; leave out one or the other")
    plan, text = (
        read_plan(Path(file), settings, seeds, StudyFolder(out).begun(), fitness),
        read_text(Path(file), MAX_FILE_BYTES),
    )
    with cluster_pool(cluster) if cluster else local_pool(workers) as pool, StudyFolder(out) as folder:
        folder.claim(plan.conditions)
        with counter("runs", len(runs_of(plan)), progress) as count_one:
            outcomes = schedule_runs(plan, folder, pool, partial(_run_test, fitness), bool(cluster), count_one)
        return _publish(plan, outcomes, folder.path, text)


def _run_test(fitness: FitnessFunction | None, champion: Champion, test: Test) -> Mapping[str, Any]:
    from evotick.commands.evaluate import evaluate

    return evaluate(champion, trials=test.trials, fitness=fitness, wire=test.wire, workers=1).to_dict()


def _publish(plan: Plan, outcomes: Sequence[Outcome], out: Path, text: str) -> Studied:
    from evotick.reports.figures.studies import bands_figure, successes_figure
    from evotick_evolution.studies import tables

    runs, tests = tables.run_rows(outcomes), tables.test_rows(outcomes)
    summary, transfer, comparisons = (
        tables.summary_rows(runs),
        tables.transfer_rows(tests),
        tables.comparison_rows(runs, tests),
    )
    files = {"runs": runs, "generations": tables.generation_rows(outcomes), "tests": tests, "summary": summary}
    shares = tables.share_rows(tests, plan.baseline, plan.groups) if plan.baseline else []
    for name, rows in (files | {"comparisons": comparisons} | ({"shares": shares} if shares else {})).items():
        write_table(out / f"{name}.csv", rows)
    by_task: dict[str, dict[str, list[Finished]]] = defaultdict(lambda: defaultdict(list))
    for row, (run, finished) in zip(runs, outcomes, strict=True):
        stage = f", stage {run.stage}" * (len(run.condition.stages) > 1)
        by_task[row["task"]][run.condition.name + stage].append(finished)
    figures = {f"Fitness on {task}": bands_figure(own) for task, own in by_task.items()}
    if samples := tables.until_success_by_condition(runs):
        figures["Successes"] = successes_figure(samples)
    for heading, svg in figures.items():
        write_atomically(out / f"{heading.lower().replace(' ', '-')}.svg", svg.encode())
    subtitle = (
        "Medians are Kaplan-Meier's, with failed runs censored. Comparisons are two-sided Mann-Whitney tests "
        "of the last stages; a12 is the chance that the first condition's value is the greater."
    )
    facts = {"Conditions": len(plan.conditions), "Seeds": len(plan.seeds), "Runs": len(runs)}
    sections: dict[str, str | Rows] = {"Summary": summary, **figures, f"Shares of {plan.baseline}": shares}
    sections |= {"Transfer": transfer, "Comparisons": comparisons}
    write_page(out / "report.html", plan.title, subtitle, facts, sections, text)
    return Studied(len(runs), summary, transfer, comparisons, out / "report.html", shares)

"""A study's outcomes as tidy tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evotick_evolution.studies.scheduler import Outcome
from evotick_evolution.studies.statistics import Sample, compare_all, median

Rows = list[dict[str, Any]]


def run_rows(outcomes: Sequence[Outcome]) -> Rows:
    rows: Rows = []
    for run, finished in outcomes:
        figures = {name: getattr(finished, name) for name in finished.__struct_fields__[:-2]}
        total = finished.evaluations + (rows[-1]["total_evaluations"] if run.stage > 1 else 0)
        place = {"condition": run.condition.name, "seed": run.seed, "stage": run.stage}
        task = run.condition.stages[run.stage - 1].task
        rows.append(place | {"task": task} | figures | {"total_evaluations": total})
    return rows


def generation_rows(outcomes: Sequence[Outcome]) -> Rows:
    return [
        {"condition": run.condition.name, "seed": run.seed, "stage": run.stage}
        | dict(zip(("generation", "evaluations", "best", "mean"), point, strict=True))
        for run, finished in outcomes
        for point in finished.curve
    ]


def test_rows(outcomes: Sequence[Outcome]) -> Rows:
    return [
        {"condition": run.condition.name, "seed": run.seed, "test": name} | figures
        for run, finished in outcomes
        for name, figures in finished.tests.items()
    ]


def grouped(rows: Rows, *keys: str) -> dict[Any, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]].append(row)
    return groups


def last_stages(runs: Rows) -> dict[str, Rows]:
    return {
        name: [row for row in own if row["stage"] == own[-1]["stage"]]
        for name, own in grouped(runs, "condition").items()
    }


def until_success(runs: Rows, column: str) -> Sample:
    return Sample([row[column] for row in runs], [not row["success"] for row in runs])


def until_success_by_condition(runs: Rows) -> dict[str, Sample]:
    """A condition with no bar for success is left out."""
    last = last_stages(runs)
    return {
        name: until_success(own, "total_evaluations") for name, own in last.items() if own[0]["success"] is not None
    }


def summary_rows(runs: Rows) -> Rows:
    return [
        {
            "condition": name,
            "stage": stage,
            "task": own[0]["task"],
            "runs": len(own),
            "successes": None if own[0]["success"] is None else sum(bool(row["success"]) for row in own),
            "median_generations": median(until_success(own, "generations")),
            "median_evaluations": median(until_success(own, "evaluations")),
            "mean_fitness": _mean(own, "fitness"),
        }
        for (name, stage), own in grouped(runs, "condition", "stage").items()
    ]


def transfer_rows(tests: Rows) -> Rows:
    return [
        {"condition": name, "test": test}
        | {
            f"mean_{column}": _mean(own, column)
            for column in ("fitness", "success_rate", "crash_rate", *_score_columns(own[0]))
        }
        for (name, test), own in grouped(tests, "condition", "test").items()
    ]


def share_rows(tests: Rows, baseline: str, groups: Mapping[str, Sequence[str]]) -> Rows:
    """The mean of each champion's result as a share of its own in the baseline: for each group, then for each test."""
    usual = {(row["condition"], row["seed"]): row for row in tests if row["test"] == baseline}
    shares = [
        {"condition": row["condition"], "test": row["test"]}
        | {
            column: _share(row[column], usual[row["condition"], row["seed"]].get(column))
            for column in _score_columns(row) or ["fitness"]
        }
        for row in tests
        if row["test"] != baseline
    ]
    together = [row | {"test": group} for group, names in groups.items() for row in shares if row["test"] in names]
    return [
        {"condition": name, "test": test} | {column: _mean(own, column) for column in list(own[0])[2:]}
        for rows in (together, shares)
        for (name, test), own in grouped(rows, "condition", "test").items()
    ]


def _score_columns(row: Mapping[str, Any]) -> list[str]:
    return [column for column in row if column.startswith("score")]


def _share(value: float | None, usual: float | None) -> float | None:
    return None if value is None or usual is None or usual <= 0 else value / usual


def comparison_rows(runs: Rows, tests: Rows) -> Rows:
    """The correction is for the pairs within one measure."""
    return [
        {"measure": measure} | comparison._asdict()
        for measure, samples in _measures(runs, tests)
        for comparison in compare_all(samples)
    ]


def _measures(runs: Rows, tests: Rows) -> Iterator[tuple[str, dict[str, Sample]]]:
    last = last_stages(runs)
    yield "evaluations to success", until_success_by_condition(runs)
    yield "fitness", {name: _fitness(own) for name, own in last.items()}
    for test, rows in grouped(tests, "test").items():
        yield f"fitness in {test}", {name: _fitness(own) for name, own in grouped(rows, "condition").items()}


def _fitness(rows: Rows) -> Sample:
    return Sample([-math.inf if row["fitness"] is None else row["fitness"] for row in rows], [False] * len(rows))


def _mean(rows: Rows, column: str) -> float | None:
    values = [row.get(column) for row in rows]
    return None if None in values else float(np.mean(np.array(values)))

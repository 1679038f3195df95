"""A run's self-contained HTML report."""

import html
from collections.abc import Sequence
from pathlib import Path
from string import Template

import tomli_w

from evotick_runtime.files import write_atomically
from evotick_evolution.running import Outcome
from evotick_evolution.traces import Trace


def write_report(path: Path, outcome: Outcome, traces: Sequence[Trace]) -> None:
    from evotick.figures import fitness_figure, paths_figure

    experiment, record = outcome.checkpoint.experiment, outcome.record
    facts = {
        "Fitness": f"{record.fitness:.4g}",
        "Crashes": f"{record.crashes} of {record.trials}",
        "Squares a trial": f"{record.squares:.1f}",
        "Generations": f"{outcome.champion.generation:,}",
        "Evaluations": f"{outcome.evaluations:,}",
    }
    settings = experiment.table()
    verdict = (
        "solved" if outcome.success else "finished" if experiment.success.fitness is None else "not solved"
    )
    texts = {
        "title": f"{experiment.own_fitness or experiment.task}: {verdict}",
        "subtitle": f"{settings['controller']['kind']} controller, {settings['search']['name']} search, "
        f"seed {experiment.seed}. The champion's figures are from {record.trials} fresh trials.",
        "settings": tomli_w.dumps(settings),
    }
    page = Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        {name: html.escape(text) for name, text in texts.items()},
        facts="".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in facts.items()),
        curve=fitness_figure(outcome.checkpoint.history, experiment.success.fitness),
        paths=paths_figure(experiment.arena, traces),
    )
    write_atomically(path, page.encode())

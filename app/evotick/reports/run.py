"""A run's report."""

from collections.abc import Iterator
from pathlib import Path

import tomli_w

from evotick.reports.pages import write_page
from evotick_evolution.analysis.traces import first_view, sample_run, weight_traces
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.loop import ON_ROBOT, Outcome
from evotick_evolution.searches.coevolution import master_tournament
from evotick_evolution.tasks.base import Task
from evotick_runtime.perception.filters import drawing
from evotick_runtime.wheeled import VISION_NAMES

Figures = Iterator[tuple[str, str]]


def write_report(path: Path, outcome: Outcome, task: Task, backend: Backend) -> None:
    experiment, summary = outcome.checkpoint.experiment, outcome.summary
    facts: dict[str, object] = {"Fitness": summary.fitness}
    if task.reached:
        facts["Labelled rightly" if experiment.voice else "Reached the goal"] = f"{summary.reached:.1%}"
    is_on_robot = outcome.checkpoint.origin.endswith(ON_ROBOT)
    if experiment.arena and not is_on_robot:
        facts |= {"Touched a wall": f"{summary.crashes} of {summary.trials}", "Squares a trial": summary.squares}
    facts |= {"Generations": f"{outcome.champion.generation:,}", "Evaluations": f"{outcome.evaluations:,}"}
    settings = experiment.table()
    verdict = "solved" if outcome.success else "not solved" if experiment.success.is_set else "finished"
    subtitle = (
        f"{settings['controller']['kind']} controller, {settings['search']['name']} search, "
        f"seed {experiment.seed}. The champion's figures are from {summary.trials} fresh trials."
    )
    if is_on_robot:
        subtitle += " All trials were played on the robot, but the paths below are simulated."
    if experiment.voice and not experiment.voice.data:
        subtitle += " The words are synthetic, and much easier than speech."
    figures = dict([*_run_figures(outcome, task, backend), *_champion_figures(outcome.champion, task, backend)])
    title = f"{experiment.own_fitness or experiment.task}: {verdict}"
    write_page(path, title, subtitle, facts, figures, tomli_w.dumps(settings))


def _run_figures(outcome: Outcome, task: Task, backend: Backend) -> Figures:
    from evotick.reports.figures.generations import curves_figure, tournament_figure

    experiment, history = outcome.checkpoint.experiment, outcome.checkpoint.history
    columns = ["best", "mean", *(["rival_best", "rival_mean"] if experiment.rival else [])]
    yield "Fitness by generation", curves_figure(history, columns, "fitness", experiment.success.fitness)
    if rules := [name for name in history[-1].traits if name.startswith("rule_")]:
        yield "Learning rules of the motor neurons", curves_figure(history, rules, "share of the population")
    if experiment.rival:
        scores = master_tournament(Evaluator(experiment, task, backend), outcome.checkpoint.state)
        yield "Master tournament", tournament_figure(*scores)


def _champion_figures(champion: Champion, task: Task, backend: Backend) -> Figures:
    from evotick.reports.figures.behaviour import filters_figure, paths_figure, signals_figure

    run = sample_run(champion, backend)
    first = {name: values[run.running[:, 0], 0] for name, values in ({"t_s": run.t_s} | task.columns(run)).items()}
    if champion.experiment.arena is None:
        volts = {"wanted": first["wanted_v"], "output": first["output_v"]}
        yield "The champion's answers", signals_figure(first["t_s"], volts, "volts")
        return
    yield "The champion's paths", paths_figure(run)
    if champion.filter_genes is not None:
        yield ("Its filters on its first view", filters_figure(first_view(champion), drawing(champion.filter_genes)))
        outputs = {name: first[name] for name in VISION_NAMES if name in first}
        yield "Their outputs in one trial", signals_figure(first["t_s"], outputs, "output")
    if weights := weight_traces(champion, run):
        yield "Weights into the motor neurons in one life", signals_figure(first["t_s"], weights, "weight")

"""`analyse`: reduce a champion's circuit, draw it, and write its netlists."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import tomli_w
from msgspec import Meta, structs

from evotick.commands.backends import open_backend
from evotick.commands.results import Result, new_folder_beside
from evotick.reports.pages import Rows, write_page
from evotick_evolution.analysis.reduction import Reduction, census, live_circuit
from evotick_evolution.analysis.responses import ramps, responses_v
from evotick_evolution.config import Overrides, checked
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.evaluation.summary import summary_of
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_evolution.runs.own_fitness import task_of
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import sense_to_volts
from evotick_runtime.errors import InputError
from evotick_runtime.output import claim_file, claim_folder, write_atomically
from evotick_sims.chip.cards import Cards, read_cards
from evotick_sims.chip.genome import Circuit
from evotick_sims.chip.resistors import resistors_of
from evotick_sims.chip.spice import netlist


@dataclass(frozen=True)
class Analysed(Result):
    transistors: int
    """The live ones, before."""
    kept: int
    clamped: int
    """Those of the kept whose gate is on a rail."""
    fitness: float
    reduced_fitness: float
    """Both are from the same fresh trials, which the reduction never saw."""
    reduced: Path
    report: Path


def analyse(
    champion: str | Path | Champion,
    *,
    out: str | Path | None = None,
    spice: str | Path | None = None,
    cards: str | Path | None = None,
    keep: float = 0.95,
    chip: str | None = None,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    workers: int | None = None,
) -> Analysed:
    """Remove and clamp transistors while `keep` of the fitness remains.

    The new folder `out` gets a report, the reduced champion and both netlists. `spice` gets the whole one.
    With `cards`, a file of SPICE models, the netlists name those in place of our own equation.
    """
    source, champion = champion, load_champion(champion, settings)
    experiment, kind = champion.experiment, champion.experiment.controller
    if not isinstance(kind, Fpta):
        raise InputError("only a transistor array has a circuit to analyse; for a network, see `evotick export`")
    keep = checked(keep, Annotated[float, Meta(gt=0, le=1)], "keep")  # type: ignore[arg-type]
    if spice is not None and Path(spice).suffix.lower() not in (".cir", ".sp", ".spice", ".net"):
        raise InputError(f"a netlist's name must end in .cir, unlike {spice}")
    task, models = task_of(experiment, fitness), read_cards(cards) if cards else None
    with open_backend(chip, workers) as backend, ExitStack() as claims:
        folder = claims.enter_context(claim_folder(Path(out))) if out else None  # The netlist may be meant for it.
        whole = claims.enter_context(claim_file(Path(spice))) if spice else None
        if folder is None:
            folder = new_folder_beside(source, "analysis")
        return _analyse(champion, task, backend, keep, folder, whole, models)


def _analyse(
    champion: Champion, task: Task, backend: Backend, keep: float, folder: Path, spice: Path | None, cards: Cards | None
) -> Analysed:
    experiment, kind = champion.experiment, champion.experiment.controller
    assert isinstance(kind, Fpta)
    genomes, stimuli = (
        {"evolved": champion.genome} | Reduction(champion, task, backend, keep).stages(),
        ramps(len(kind.inputs)),
    )
    trials = fresh_trials(0, StreamId.EVALUATION, 0, experiment.success.sets * experiment.trial.count)
    ends = np.array([champion.genome, genomes["clamped"]])
    evaluate = Evaluator(experiment, task, backend)
    one_die = structs.replace(experiment.chip, dies=experiment.chip.dies[:1] or (0,))
    scores = evaluate(ends, trials)
    outputs_v = responses_v(evaluate.on(structs.replace(experiment, chip=one_die)), stimuli, ends)
    before, after = (summary_of(scores.of(index), experiment.trial).fitness for index in range(2))
    circuits = {name: live_circuit(kind, each) for name, each in genomes.items()}
    replace(champion, genome=genomes["clamped"], fitness=after).save(folder / "reduced.json")
    wiring, ramp_v = kind.wiring(), sense_to_volts(stimuli.reshape(-1, len(kind.inputs)))
    netlists = [(folder / "evolved.cir", "evolved"), (folder / "reduced.cir", "clamped")]
    for path, name in [*netlists, *([(spice, "evolved")] if spice else [])]:
        text = netlist(circuits[name], wiring.input_pins, ramp_v, wiring.output_pins, one_die, name != "evolved", cards)
        write_atomically(path, text.encode())
    last = census(circuits["clamped"])
    result = Analysed(
        len(circuits["evolved"].cells),
        last.transistors,
        last.clamped,
        before,
        after,
        folder / "reduced.json",
        folder / "report.html",
    )
    _write_report(result, champion, circuits, outputs_v)
    return result


def _write_report(result: Analysed, champion: Champion, circuits: dict[str, Circuit], outputs_v: Floats) -> None:
    from evotick.reports.figures.circuits import array_figure, response_figure, schematic_figure

    experiment, kind, reduced = champion.experiment, champion.experiment.controller, circuits["clamped"]
    assert isinstance(kind, Fpta)
    wiring = kind.wiring()
    resistors = resistors_of(reduced, [*wiring.input_pins, *wiring.output_pins], experiment.chip, True)
    sections: dict[str, str | Rows] = {
        "Stages": [{"stage": name, **census(circuit)._asdict()} for name, circuit in circuits.items()],
        "The live cells": array_figure(circuits["evolved"], wiring),
        "The cells that it needs": array_figure(reduced, wiring),
        "The reduced circuit": schematic_figure(reduced, resistors, wiring),
    }
    for place, name in enumerate(wiring.senses):
        versions = dict(zip(("evolved", "reduced"), outputs_v[:, place], strict=True))
        sections[f"Response to {name}"] = response_figure(name, wiring, versions)
    facts = {"Live transistors": result.transistors, "Kept": result.kept, "Of those, clamped": result.clamped}
    scores = {"Fitness": result.fitness, "Reduced fitness": result.reduced_fitness}
    subtitle = "Both fitnesses are from the same fresh trials."
    write_page(
        result.report,
        f"{experiment.task}: the circuit",
        subtitle,
        facts | scores,
        sections,
        tomli_w.dumps(experiment.table()),
    )

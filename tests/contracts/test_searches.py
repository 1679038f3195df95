"""What holds for every search, alone and in a co-evolution."""

from pathlib import Path

import numpy as np
import pytest

import evotick
from champions import QUICK
from evaluators import evaluator_of
from evotick_evolution.searches.registry import AnySearch
from own_parts import Climber, Trees

OURS = [tag for tag, search in AnySearch.members().items() if search.__module__.startswith("evotick")]
SEARCHES = {tag: {"search.name": tag} for tag in [*OURS, Climber.__name__]}
SMALL = QUICK | {"controller": "mlp", "search.population": 12}
RUNS = {
    **{tag: ("avoid", own) for tag, own in SEARCHES.items()},
    **{f"{tag} on trees": ("avoid", own | {"controller": Trees()}) for tag, own in SEARCHES.items()},
    **{f"{tag} with a rival": ("predator-prey", own) for tag, own in SEARCHES.items()},
    "nes": ("homing", {"search.warm_up_generations": 2, "search.patience": 2}),
}


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr("evotick.commands.evolve.write_report", lambda *_: None)


def files_after(name, out, generations, **options):
    task, settings = RUNS[name]
    evotick.evolve(
        task, out=out, generations=generations, settings=SMALL | settings, workers=1, progress=False, **options
    )
    return [Path(out, each).read_bytes() for each in ("checkpoint.msgpack", "champion.json", "generations.csv")]


@pytest.mark.parametrize("name", RUNS)
def test_resuming_after_every_generation_changes_nothing(name, tmp_path):
    pieces = [files_after(name, tmp_path / "pieces", generations) for generations in range(1, 7)]
    assert pieces[-1] == files_after(name, tmp_path / "whole", 6)
    assert pieces[-1][2].count(b"\n") == 7


@pytest.mark.parametrize("name", RUNS)
def test_it_can_start_from_another_run(name, tmp_path):
    first = files_after(name, tmp_path / "first", 3)
    assert files_after(name, tmp_path / "second", 3, start_from=tmp_path / "first")[2] != first[2]


@pytest.mark.parametrize("tag", SEARCHES)
def test_it_climbs_with_no_simulator(tag):
    def nearness(genome, _trial, _scenario):
        return -np.abs(genome - 1).mean()

    settings = SEARCHES[tag] | {"controller": "mlp"} | ({"search.warm_up_generations": 0} if tag == "default" else {})
    evaluate, stream, best = evaluator_of(nearness, settings=settings), np.random.default_rng(0), []
    search = evaluate.scenario.algorithm
    state = search.start(evaluate.scenario, [], False, None)
    for _ in range(60):
        state, statistics = search.step(state, evaluate, stream)
        assert 2 * nearness(state.ranked[0], None, None) == pytest.approx(statistics.fitness.max())
        best.append(statistics.fitness.max())
    assert best[-1] > best[0] + 0.5
    assert evaluate.evaluations == 60 * search.population

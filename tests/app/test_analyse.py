import numpy as np
import pytest

import evotick
from champions import random_champion
from chip import run_ngspice
from evotick_evolution.analysis.responses import ramps
from evotick_runtime.chip import command_to_volts
from evotick_sims.trials import Trial

SHORT = {"trial.duration_s": 40, "success.sets": 4}


def test_a_dense_circuit_is_reduced_and_both_netlists_agree_with_ngspice(tmp_path, outside_program):
    outside_program("ngspice")
    evolved = evotick.evolve(
        "avoid", search="paper", generations=4, settings=SHORT, out=tmp_path, workers=1, progress=False
    )
    result = evotick.analyse(tmp_path, spice=tmp_path / "whole.cir", workers=1)
    assert result.kept <= result.transistors / 4
    assert result.reduced_fitness > 0.9 * result.fitness > 0
    assert result.report.read_text().count("<svg") == 9
    for file, netlist in [
        (evolved.champion, tmp_path / "whole.cir"),
        (result.reduced, result.reduced.with_suffix(".cir")),
    ]:
        chip = evotick.load_champion(file, {"chip.dies": [0]}).batch(Trial((0,)))
        ours_v = [
            command_to_volts(chip.act(inputs[:, None], 0.2, np.ones(1, bool)))[:, 0]
            for inputs in ramps(6).reshape(-1, 6)
        ]
        assert run_ngspice(netlist.read_text(), len(ours_v))[0] == pytest.approx(np.array(ours_v), abs=1e-3)


def test_a_chip_behind_a_url_is_reduced_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr("evotick_evolution.analysis.responses._LIVED_SEQUENCES", 1)
    experiment = random_champion().experiment
    champion = evotick.Champion(experiment, experiment.kind.initial(np.random.default_rng(2)))
    settings = {"trial.duration_s": 4, "trial.count": 1, "success.sets": 1}
    with evotick.emulate() as emulators:
        far = evotick.analyse(champion, out=tmp_path / "far", chip=emulators.chip, settings=settings)
    near = evotick.analyse(champion, out=tmp_path / "near", settings=settings, workers=1)
    assert far.kept == near.kept < near.transistors


def test_a_network_has_no_circuit(tmp_path):
    with pytest.raises(evotick.InputError, match="only a transistor array"):
        evotick.analyse(random_champion(controller="mlp"), out=tmp_path)


def test_parsimony_shrinks_circuits(tmp_path):
    def size(parsimony):
        settings = {"search.parsimony": parsimony, "search.warm_up_generations": 0, "trial.duration_s": 20}
        result = evotick.evolve(
            out=tmp_path / str(parsimony), generations=30, settings=settings, workers=1, progress=False
        )
        champion = evotick.load_champion(result.champion)
        return champion.experiment.controller.size(champion.genome)

    assert size(0.05) < size(0)

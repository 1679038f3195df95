"""The transistor's constants, against ngspice with model cards."""

import tomllib
from pathlib import Path

import msgspec
import numpy as np
import pytest

import fit_process
from chip import INPUTS, OUTPUTS, passing_obstacles, run_model, run_ngspice
from evotick import InputError
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.chip.cards import read_cards
from evotick_sims.chip.genome import decode
from evotick_sims.chip.process import Process, built_in
from evotick_sims.chip.pruning import live_part
from evotick_sims.chip.spice import netlist

CARDS = Path(__file__).parents[1] / "cards.mod"


def worst_error(cards, corner):
    pairs = ((1, corner.nmos), (-1, corner.pmos))
    return max(fit_process.rms_errors(cards, polarity, rows, 300).max() for polarity, rows in pairs)


def test_a_fitted_process_gives_the_cards_currents_and_a_circuits_voltages(outside_program, tmp_path, monkeypatch):
    outside_program("ngspice")
    monkeypatch.setattr(fit_process, "FITTED_POINTS", 400)
    monkeypatch.setattr(fit_process, "CHECKED_POINTS", 20)
    (file := tmp_path / "process.toml").write_text(fit_process.process_text([cards := read_cards(CARDS)]))
    chip = load_experiment("avoid", {"chip.process": file}).chip
    assert chip.process == msgspec.convert(tomllib.loads(file.read_text()), Process)
    assert worst_error(cards, chip.process.corners[0]) < 0.07
    assert worst_error(cards, built_in("level-1").corners[0]) > 0.5

    stream, errors_v = np.random.default_rng(0), []
    for _ in range(10):
        circuit, input_v = live_part(decode(Fpta().paper_initial(stream)), OUTPUTS)[0], passing_obstacles(stream, 30, 1)
        theirs_v, _ = run_ngspice(netlist(circuit, INPUTS, input_v[..., 0], OUTPUTS, chip, cards=cards), 30)
        errors_v.append(np.abs(run_model(circuit, input_v, chip)[0][..., 0] - theirs_v).mean())
    assert 0 < np.median(errors_v) < 0.03


@pytest.mark.parametrize("corner", built_in("c5").corners, ids=lambda corner: corner.name)
def test_the_default_process_is_within_six_percent_of_the_foundrys_cards(outside_program, outside_data, corner):
    outside_program("ngspice")
    assert worst_error(read_cards(outside_data / "c5_process" / f"{corner.name}.mod"), corner) < 0.06


def test_cards_as_people_save_them_read_the_same(tmp_path):
    text = "* \xb5m\n" + CARDS.read_text().replace("\n+ a0", " ; a note\n* between\n\n  + a0")
    text += ".control\nshell echo\n.endc\n.end\n"
    for name, content in (("ansi", text.encode("cp1252")), ("bom", text.replace("\n", "\r\n").encode("utf-8-sig"))):
        (tmp_path / name).write_bytes(content)
        assert read_cards(tmp_path / name)[1:] == read_cards(CARDS)[1:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".model a nmos level=1", "has 0 PMOS models"),
        (".model a nmos\n.model b nmos\n.model c pmos", "has 2 NMOS models"),
        (".model a nmos vto=`date`\n.model c pmos", "'`' has no place"),
    ],
)
def test_other_files_of_cards_are_refused(tmp_path, text, cause):
    (tmp_path / "cards.mod").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_cards(tmp_path / "cards.mod")

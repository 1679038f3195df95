"""A few generations of each task and search, so that a change which should alter no result is seen not to.

After a change that is meant to alter them, `python tests/evolution/test_pinned.py` writes the new figures.
"""

import csv
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

import evotick

PINS = Path(__file__).with_name("pinned.json")
SMALL = {"trial.duration_s": 12, "trial.count": 2, "search.population": 8, "success.sets": 2}
DEFAULT = SMALL | {"search.parents": 2, "search.warm_up_generations": 2, "search.heat_sets": 2}
PAPER = SMALL | {"search": "paper"}
LIFE = {"trial.duration_s": 50, "search.population": 24}
PLAIN_LAMP = {"trial.contact_ends": False, "arena.lamp_s": 0, "arena.lamp": {"centre_cm": [0, 20], "radius_cm": 10}}
RUNS = {
    "avoid": ("avoid", DEFAULT),
    "avoid, solved": ("avoid", DEFAULT | {"success": {"fitness": 20, "crashes": 0, "squares": 3}, "controller": "mlp"}),
    "avoid, late and noisy": ("avoid", DEFAULT | {"robot.delay_s": 0.4, "chip": {"dies": [1, 2], "read_noise_v": 0.1}}),
    "avoid, tuned": ("avoid", DEFAULT | {"search.tuning": True, "controller": "ctrnn"}),
    "avoid, paper": ("avoid", PAPER),
    "avoid, units": ("avoid", PAPER | {"controller": "dyna"}),
    "homing": ("homing", DEFAULT | {"search.patience": 2}),
    "homing, bred": ("homing", DEFAULT | {"search.tuning": False, "controller": "mlp"}),
    "homing, paper": ("homing", PAPER | {"controller": "ctrnn"}),
    "maze": ("maze", DEFAULT | {"search.practice_generations": 2, "controller": "mlp"}),
    "light-switch": ("light-switch", DEFAULT | LIFE | PLAIN_LAMP | {"controller": "plastic", "search.patience": 0}),
    "light-switch, timed": ("light-switch", DEFAULT | LIFE),
    "t-maze": ("t-maze", DEFAULT | LIFE),
    "light-switch, paper": (
        "light-switch",
        PAPER | LIFE | PLAIN_LAMP | {"controller": {"kind": "fixed", "noise": 0.1}},
    ),
    "predator-prey": ("predator-prey", DEFAULT | {"trial.duration_s": 30}),
    "predator-prey, paper": ("predator-prey", PAPER | {"trial.duration_s": 30, "controller": "plastic"}),
    "voice": ("voice", DEFAULT | {"trial.max_count": 8}),
    "voice, paper": ("voice", PAPER | {"trial.max_count": 4, "controller": "mlp"}),
}


def figures_of(name, folder):
    """Each generation's row and the result; then the same for a run that starts from that one."""
    (task, settings), figures, earlier = RUNS[name], [], None
    for out, generations in ((folder / "first", 6), (folder / "second", 2)):
        options = {"generations": generations, "start_from": earlier, "workers": 1, "progress": False}
        result, earlier = evotick.evolve(task, out=out, settings=settings, **options), out
        for row in csv.DictReader((out / "generations.csv").read_text().splitlines()):
            figures.append([row.pop("stage"), *(float(cell or "nan") for cell in row.values())])
        figures.append(
            [result.success, result.evaluations, result.fitness, result.reached, result.crashes, result.squares]
        )
    return figures


@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_its_pinned_figures(name, tmp_path, monkeypatch):
    monkeypatch.setattr("evotick.commands.evolve.write_report", lambda *_: None)
    for found, pinned in zip(figures_of(name, tmp_path), json.loads(PINS.read_text())[name], strict=True):
        assert found[0] == pinned[0]
        np.testing.assert_allclose(np.array(found[1:], float), np.array(pinned[1:], float), rtol=1e-6, atol=1e-9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pins = {name: figures_of(name, Path(scratch, name)) for name in RUNS}
    PINS.write_text(json.dumps(pins).replace("]], ", "]],\n").replace("], [", "],\n  [") + "\n")

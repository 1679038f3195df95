"""Fit the chip model's transistor to a foundry's SPICE cards, and write a file for `chip.process`.

python scripts/fit_process.py typical.mod fast.mod slow.mod > process.toml

Each file is one corner, with the typical one first. It needs ngspice. The worst errors go to stderr.
"""

import argparse
import sys
from itertools import product

import numpy as np
import tomli_w
from scipy.optimize import least_squares

from evotick_runtime.chip import SUPPLY_V
from evotick_sims.chip.cards import read_cards
from evotick_sims.chip.ngspice import Ngspice
from evotick_sims.chip.process import LENGTHS_UM, Transistor
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.transistor import channel_of, conduct

SWITCH_OHM = ChipSettings().switch_ohm
FITTED_WIDTHS_UM, ALL_WIDTHS_UM = (1, 6, 15), range(1, 16)
FITTED_POINTS, CHECKED_POINTS = 2000, 1000
FLOOR_SHARE = 0.01
"""A current counts as at least this share of the largest, or the errors near zero would be all that counted."""
FIRST_GUESS = Transistor(0.8, 6e-5, 1.2, 0.01, 0.01, 0.1, 0.1)
BOUNDS = Transistor(0.1, 1e-6, 1, 0, 0, 0, 0), Transistor(5, 1e-2, 3, 0.1, 1, 100, 100)


def measured_amperes(cards, polarity, widths_um, volts):
    """Shape (lengths, widths, points): from source to drain, at each row of gate, source and drain voltages."""
    sizes = list(product(LENGTHS_UM, widths_um))
    lines = [*cards.statements, "vg g 0 0", "vs s 0 0", "vd d 0 0"]
    for n, (length_um, width_um) in enumerate(sizes):
        lines += [f"v{n} s m{n} 0", f"rs{n} m{n} s{n} {SWITCH_OHM}", f"rd{n} d d{n} {SWITCH_OHM}"]
        lines.append(cards.transistor(n, polarity, f"d{n} g s{n} 0", width_um, length_um))
    meters = [f"i(v{n})" for n in range(len(sizes))]
    with Ngspice() as ngspice:
        ngspice.load(lines)
        rows = [
            ngspice.operating_point(dict(zip(("vg", "vs", "vd"), row, strict=True)), meters) for row in polarity * volts
        ]
    return polarity * np.transpose(rows).reshape(len(LENGTHS_UM), len(widths_um), -1)


def relative_errors(constants, length_um, widths_um, volts, amperes):
    """Shape (widths, points)."""
    channel = channel_of(Transistor(*constants), np.array(widths_um)[:, None] / length_um, SWITCH_OHM)
    ours = np.asarray(conduct.py_func(channel, *volts.T)[0])
    return (ours - amperes) / np.maximum(np.abs(amperes), FLOOR_SHARE * np.abs(amperes).max(axis=1, keepdims=True))


def fitted(cards, polarity):
    """A transistor for each length."""
    volts = np.random.default_rng(0).uniform(0, SUPPLY_V, (FITTED_POINTS, 3))
    rows = []
    for length_um, amperes in zip(LENGTHS_UM, measured_amperes(cards, polarity, FITTED_WIDTHS_UM, volts), strict=True):
        fit = least_squares(
            lambda *arguments: relative_errors(*arguments).ravel(),
            FIRST_GUESS,
            bounds=BOUNDS,
            x_scale=FIRST_GUESS,
            args=(length_um, FITTED_WIDTHS_UM, volts, amperes),
        )
        rows.append(Transistor._make(float(f"{value:.4g}") for value in fit.x.round(9)))
    return rows


def rms_errors(cards, polarity, transistors, points):
    """Shape (lengths, widths), at every size, and at voltages that the fit never saw."""
    volts = np.random.default_rng(1).uniform(0, SUPPLY_V, (points, 3))
    rows = zip(transistors, LENGTHS_UM, measured_amperes(cards, polarity, ALL_WIDTHS_UM, volts), strict=True)
    errors = [relative_errors(own, length_um, ALL_WIDTHS_UM, volts, amperes) for own, length_um, amperes in rows]
    return np.sqrt(np.square(errors).mean(axis=2))


def process_text(corners):
    lines = [f"# A row for each length, {LENGTHS_UM} um:", f"# {', '.join(Transistor._fields)}"]
    for cards in corners:
        lines += ["", "[[corners]]", tomli_w.dumps({"name": cards.path.stem}).strip()]
        for kind, polarity in (("nmos", 1), ("pmos", -1)):
            errors = rms_errors(cards, polarity, rows := fitted(cards, polarity), CHECKED_POINTS)
            print(f"{cards.path.stem} {kind}: errors from {errors.min():.1%} to {errors.max():.1%}", file=sys.stderr)
            lines += [f"{kind} = [", *(f"    {list(row)}," for row in rows), "]"]
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cards", nargs="+")
    print(process_text([read_cards(file) for file in parser.parse_args().cards]))

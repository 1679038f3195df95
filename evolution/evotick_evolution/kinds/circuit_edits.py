import os

import numpy as np

from evotick_sims.chip.genome import *

P = dict(keep=0.25, sw=0.5, flips=24, mode=0, near=3.0, edits=3.0, ptr=0.3)
P.update(eval("dict(" + os.environ.get("K", "") + ")"))
R, C = np.divmod(np.arange(256), 16)


def sparse_genome(g, s):
    f = g.reshape(256, 24)
    off = s.random(256) > P["keep"]
    f[off, 9:11] = 1
    f[:, SWITCH_BITS] = s.random((256, 6)) < P["sw"]
    return g


def dist(pins):
    cells = [np.flatnonzero((CELL_NODES == PIN_NODES[p]).any(1))[0] for p in pins]
    return np.min([np.hypot(R - R[c], C - C[c]) for c in cells], axis=0)


_w = {}


def edited(g, wiring, s):
    if P["mode"] == 0:
        return g ^ (s.random(6144) < P["flips"] / 6144)
    if wiring not in _w:
        w = np.exp(-dist(wiring.output_pins) / P["near"]) + P.get("inw", 0.5) * np.exp(
            -dist(wiring.input_pins) / P["near"]
        )
        _w[wiring] = w / w.sum()
    g = g.copy()
    f = g.reshape(256, 24)
    n = s.geometric(1 / P["edits"]) + P.get("base", 0)
    for c in s.choice(256, n, p=_w[wiring]):
        u = s.random()
        if u < P["ptr"]:
            f[c, :12] = s.integers(0, 2, 12)
            f[c, WIDTH_BITS] = s.integers(0, 2, 4)
        elif u < P["ptr"] + P.get("pbit", 0.2):
            f[c, s.choice([*range(12), *WIDTH_BITS])] ^= 1
        else:
            f[c, s.choice(SWITCH_BITS)] ^= 1
    return g

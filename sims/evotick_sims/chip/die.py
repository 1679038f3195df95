"""How a die departs from the nominal chip: its corner, each transistor's mismatch, and where its nodes leak to.

Every constant here is assumed.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_sims.chip.genome import CELL_COUNT, CELL_POLARITY, NODE_COUNT
from evotick_sims.chip.process import LENGTHS_UM, Process, Transistor
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.chip.transistor import Channel, channel_of

# Pelgrom's law: deviations fall with the square root of a transistor's area.
_THRESHOLD_V_UM, _GAIN_SHARE_UM = 0.02, 0.03
_DIE_THRESHOLD_V, _DIE_GAIN_SHARE = 0.025, 0.04
_THRESHOLD_V_PER_K, _MOBILITY_EXPONENT = -1.5e-3, -1.5
_ROOM_C, _ZERO_C_K = 27.0, 273.15
_NEVER_ON_V = 100.0
# A die's level may be beyond the range, so that on some dies every node leaks to the same rail.
_LEAK_LEVELS, _LEAK_SCATTER = (-0.2, 1.2), 0.2


class _Draws(NamedTuple):
    mismatch: Floats
    """Standard normal numbers for each cell: its own threshold and gain, then the whole die's."""
    corner_share: float
    leak_shares: Floats


@lru_cache(maxsize=1024)
def _draws(serial: int) -> _Draws:
    if not serial:
        return _Draws(np.zeros((4, CELL_COUNT)), 0.0, np.zeros(NODE_COUNT))
    stream = np.random.RandomState(serial)  # This generator's stream is frozen.
    own, shared = stream.standard_normal((2, CELL_COUNT)), stream.standard_normal((2, 2))
    mismatch = np.vstack([own, shared[:, (CELL_POLARITY < 0).astype(int)]])
    leaks = stream.normal(stream.uniform(*_LEAK_LEVELS), _LEAK_SCATTER, NODE_COUNT)
    return _Draws(mismatch, stream.random(), leaks.clip(0, 1))


def leaks_v(settings: ChipSettings, serials: Sequence[int], nets: Indices) -> Floats:
    """What each net leaks to, with the dies as a last axis. A net is known by its lowest node."""
    low_v, high_v = settings.leak_v
    return low_v + (high_v - low_v) * np.stack([_draws(serial).leak_shares for serial in serials], axis=-1)[nets]


def channels(
    settings: ChipSettings, serials: Sequence[int], cells: Indices, width_um: Floats, length_um: Floats
) -> Channel:
    """The constants of these transistors, with the dies as a last axis."""
    by_die = np.stack([_nominal(settings, serial) for serial in serials], axis=-1)
    places = (CELL_POLARITY[cells] < 0).astype(np.int64), np.searchsorted(LENGTHS_UM, length_um)
    nominal = Transistor._make(np.moveaxis(by_die[places], -2, 0))
    draws = np.stack([_draws(serial).mismatch for serial in serials], axis=-1)[:, cells] * settings.mismatch
    per_um = 1 / np.sqrt(width_um * length_um)[..., None]
    threshold_v = nominal.threshold_v + _THRESHOLD_V_UM * per_um * draws[0] + _DIE_THRESHOLD_V * draws[2]
    threshold_v += _THRESHOLD_V_PER_K * (settings.temperature_c - _ROOM_C)
    if settings.dead_cells:
        threshold_v[np.isin(cells, settings.dead_cells)] = _NEVER_ON_V
    kp_a_v2 = nominal.kp_a_v2 * np.exp(_GAIN_SHARE_UM * per_um * draws[1] + _DIE_GAIN_SHARE * draws[3])
    kp_a_v2 *= ((settings.temperature_c + _ZERO_C_K) / (_ROOM_C + _ZERO_C_K)) ** _MOBILITY_EXPONENT
    own = nominal._replace(threshold_v=threshold_v, kp_a_v2=kp_a_v2)
    return channel_of(own, (width_um / length_um)[..., None], settings.switch_ohm)


def _nominal(settings: ChipSettings, serial: int) -> Floats:
    """Shape (polarities, lengths, constants), for the die's corner."""
    names = [each.name for each in settings.constants.corners]
    corner = names.index(settings.corner) if settings.corner else int(_draws(serial).corner_share * len(names))
    table = _table(settings.constants)[corner].copy()
    given = (settings.nmos_threshold_v, settings.nmos_kp_a_v2), (settings.pmos_threshold_v, settings.pmos_kp_a_v2)
    for polarity, column in np.ndindex(2, 2):
        if value := given[polarity][column]:
            table[polarity, :, column] = abs(value)
    return np.asarray(table)


@lru_cache(maxsize=8)
def _table(process: Process) -> Floats:
    return np.array([(corner.nmos, corner.pmos) for corner in process.corners], np.float64)

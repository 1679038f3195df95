"""How each transistor of a die departs from the nominal one. Every constant here is assumed."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices
from evotick_sims.chip.genome import CELL_COUNT, CELL_POLARITY
from evotick_sims.chip.settings import ChipSettings

# Pelgrom's law: deviations fall with the square root of a transistor's area.
_THRESHOLD_V_UM, _GAIN_SHARE_UM = 0.02, 0.03
_DIE_THRESHOLD_V, _DIE_GAIN_SHARE = 0.025, 0.04
_THRESHOLD_V_PER_K, _MOBILITY_EXPONENT = -1.5e-3, -1.5
_ROOM_C, _ZERO_C_K = 27.0, 273.15
NEVER_ON_V = 100.0


@lru_cache(maxsize=1024)
def _draws(serial: int) -> Floats:
    """Standard normal numbers for each cell: its own threshold and gain, then the whole die's."""
    stream = np.random.RandomState(serial)  # This generator's stream is frozen.
    own, shared = stream.standard_normal((2, CELL_COUNT)), stream.standard_normal((2, 2))
    return np.vstack([own, shared[:, (CELL_POLARITY < 0).astype(int)]]) * (serial != 0)


def parameters(
    settings: ChipSettings, serial: int, cells: Indices, width_um: NDArray[Any], length_um: NDArray[Any]
) -> tuple[Floats, Floats]:
    """Return each transistor's threshold as a positive voltage, and its gain in A/V^2."""
    is_nmos, draws = CELL_POLARITY[cells] > 0, _draws(serial)[:, cells] * settings.mismatch
    per_um = 1 / np.sqrt(width_um * length_um)
    threshold_v = np.where(is_nmos, settings.nmos_threshold_v, -settings.pmos_threshold_v)
    threshold_v = threshold_v + _THRESHOLD_V_UM * per_um * draws[0] + _DIE_THRESHOLD_V * draws[2]
    threshold_v += _THRESHOLD_V_PER_K * (settings.temperature_c - _ROOM_C)
    gain = np.where(is_nmos, settings.nmos_kp_a_v2, settings.pmos_kp_a_v2) * width_um / length_um
    gain *= np.exp(_GAIN_SHARE_UM * per_um * draws[1] + _DIE_GAIN_SHARE * draws[3])
    gain *= ((settings.temperature_c + _ZERO_C_K) / (_ROOM_C + _ZERO_C_K)) ** _MOBILITY_EXPONENT
    if settings.dead_cells:
        threshold_v[np.isin(cells, settings.dead_cells)] = NEVER_ON_V
    return threshold_v, gain

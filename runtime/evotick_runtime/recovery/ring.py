"""Check the proximity sensors against each other.

In a turn on the spot they all see one profile, each shifted by its bearing.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.recovery.self_model import SelfModel, SensorFault

_ANGLES = 48
_LEAST_RANGE, _LEAST_REST = 0.06, 0.18
_FAR_MORE = 0.35
_NEAR = 0.65
"""At this reading an obstacle is so near that no sound sensor could miss it."""
_DEAD_SHARE, _WEAK_SHARE = 0.2, 0.45
_FULL_RATE = 0.92
"""A slower turn may be off-centre, which makes the sensors on one side seem weak."""
_MOST_MISFIT = 0.3
"""As a share of the profile's variance, like the next three."""
_MOVE_COST, _INVERSION_COST, _CHANGE_COST = 0.012, 0.02, 0.04


class RingFit(NamedTuple):
    sensors: dict[str, SensorFault]
    """Those that are at fault."""
    rate: float = 0.0
    """How far the robot really turned, as a share of how far it meant to; 0 if it could not tell."""
    peak_rad: float = 0.0
    """The heading at which the nearest obstacle is straight ahead."""


def fit_ring(
    turned_rad: Floats, readings: Floats, bearings_rad: Mapping[str, float], model: SelfModel, rates: Sequence[float]
) -> RingFit:
    """`readings` has a row for each angle and a column for each channel. `rates` are those to try."""
    names, bearings = list(bearings_rad), np.array([*bearings_rad.values()])
    lows, highs, peak, least = _extremes(readings)
    ranges = highs - lows
    if peak < least:
        return RingFit(fit_rests(readings, bearings_rad, model))
    live = np.flatnonzero(ranges > _DEAD_SHARE * peak)
    if len(live) <= max(len(names) / 2, 2):
        return RingFit(model.sensors)
    profiles = (readings - lows)[:, live] / ranges[live]
    # A sound sensor's lowest reading is near 0, and an inverted one's highest is near 1.
    sign_costs = _INVERSION_COST * np.column_stack([4 * lows, 1 + 4 * (1 - highs)])[live]
    believed = np.array([names.index(model.sensor(names[each]).reads_for) for each in live])
    fits = [
        (*_assigned(_misfits(rate * turned_rad, profiles), bearings, live, believed, sign_costs), rate)
        for rate in rates
    ]
    _, misfit, slots, inverted, rate = min(fits, key=lambda fit: fit[0] + _MOVE_COST * (fit[-1] < 0))
    if misfit > _MOST_MISFIT:
        return RingFit(model.sensors)
    is_near, found = peak > _NEAR * model.proximity_gain, {}
    for name, low, high in zip(names, lows.tolist(), highs.tolist(), strict=True):
        is_failed = is_near or low > _LEAST_REST
        found[name] = SensorFault(name, _rest((low + high) / 2), 0.0) if is_failed else model.sensor(name)
    floor = float(np.median(np.where(inverted, 1 - highs[live], lows[live])))
    for channel, slot, is_inverted in zip(live.tolist(), slots.tolist(), inverted.tolist(), strict=True):
        share = float(ranges[channel] / peak)
        gain = share if share < _WEAK_SHARE and is_near and abs(rate) > _FULL_RATE else 1.0
        found[names[channel]] = SensorFault(names[slot], 1.0 if is_inverted else _rest(lows[channel] - floor), gain)
    ahead = np.where(inverted[0], 1 - profiles[:, 0], profiles[:, 0])
    peak_rad = np.angle(ahead**2 @ np.exp(1j * (rate * turned_rad + bearings[slots[0]])))
    return RingFit(_faults(found), rate, float(peak_rad))


def _rest(level: float) -> float:
    return 0.0 if level < _LEAST_REST else 1.0 if level > 1 - _LEAST_REST / 3 else round(float(level), 2)


def _faults(found: Mapping[str, SensorFault]) -> dict[str, SensorFault]:
    return {name: each for name, each in found.items() if each != SensorFault(name)}


def _extremes(readings: Floats) -> tuple[Floats, Floats, float, float]:
    """Each channel's lowest and highest reading; a sound one's range; and the least range that is not noise."""
    smooth = (readings[:-2] + readings[1:-1] + readings[2:]) / 3
    lows, highs, noise = smooth.min(axis=0), smooth.max(axis=0), np.median(np.abs(np.diff(readings, axis=0)))
    return lows, highs, float(np.median(np.sort(highs - lows)[len(lows) // 2 :])), max(_LEAST_RANGE, 4 * float(noise))


def fit_rests(readings: Floats, bearings_rad: Mapping[str, float], model: SelfModel) -> dict[str, SensorFault]:
    """The sensors at fault, as far as a part of a turn can show.

    If it changes no reading, nothing is in view, and each sensor shows what it reads of that. Nor can a sound sensor
    read far more throughout than its neighbours ever do.
    """
    lows, highs, _, least = _extremes(readings)
    found, bearings = {name: model.sensor(name) for name in bearings_rad}, np.array([*bearings_rad.values()])
    for place, name in enumerate(bearings_rad):
        neighbours = (np.cos(bearings - bearings[place]) > 0.6) & (np.arange(len(bearings)) != place)
        if (highs - lows).max() < least:
            level = (lows[place] + highs[place]) / 2
        elif neighbours.any() and not model.sensors and lows[place] > highs[neighbours].max() + _FAR_MORE:
            level = highs[place]
        else:
            continue
        if abs(level - found[name].rest) > _LEAST_REST:
            found[name] = SensorFault(found[name].reads_for, _rest(level))
    return _faults(found)


def _misfits(turned_rad: Floats, profiles: Floats) -> Floats:
    """`[is_inverted, a, b, shift]`: how ill channel b matches a, if it looks that much further anticlockwise."""
    grid_rad, order = np.arange(_ANGLES) * math.tau / _ANGLES, np.argsort(turned_rad)
    angles_rad = turned_rad[order] - turned_rad.min()
    seen = (grid_rad <= angles_rad[-1] + math.tau / _ANGLES) * 1.0
    rows = np.array([np.interp(grid_rad, angles_rad, each[order]) for each in profiles.T]) * seen
    ahead = (np.arange(_ANGLES)[:, None] + np.arange(_ANGLES)) % _ANGLES
    overlaps, misfits = seen[ahead] @ seen, []
    for other in (rows, seen - rows):
        products = np.einsum("ask,bk->abs", rows[:, ahead], other)
        squares = (np.square(rows)[:, ahead] @ seen)[:, None] + np.square(other) @ seen[ahead].T
        misfits.append((squares - 2 * products) / np.maximum(overlaps, 1))
    return np.array(misfits) / rows[:, seen > 0].var(axis=1).mean()  # type: ignore[no-any-return]


def _assigned(
    misfits: Floats, bearings: Floats, own: Indices, believed: Indices, sign_costs: Floats
) -> tuple[float, float, Indices, Indices]:
    """The cheapest wiring: its cost, its misfit, each channel's place, and whether each is inverted.

    The most typical channel is tried in each place, and the others are matched to it by the Hungarian method.
    """
    from scipy.optimize import linear_sum_assignment

    shifts = np.rint((bearings - bearings[:, None]) / math.tau * _ANGLES).astype(np.int64) % _ANGLES
    channels, moves = np.arange(len(own)), _MOVE_COST * (own[:, None] != np.arange(len(bearings)))
    typical, wirings = int(misfits.min(axis=(0, 3)).sum(axis=1).argmin()), []
    for is_inverted in (0, 1):
        by_sign = misfits[[is_inverted, 1 - is_inverted], typical] / len(own) + sign_costs.T[..., None]
        for place in range(len(bearings)):
            costs = by_sign[..., shifts[place]]
            table = costs.min(axis=0) + moves
            table[typical, place] = -1e6
            for slots in (
                linear_sum_assignment(table)[1],
                *(each for each in (own, believed) if each[typical] == place),
            ):
                inverted = costs.argmin(axis=0)[channels, slots]
                pairs = misfits[
                    inverted ^ inverted[:, None], channels[:, None], channels, shifts[slots[:, None], slots]
                ]
                misfit = float(pairs.sum()) / (len(own) * (len(own) - 1))
                doubt = moves[channels, slots].sum() + sign_costs[channels, inverted].sum()
                wirings.append((misfit + doubt + _CHANGE_COST * (slots != believed).any(), misfit, slots, inverted))
    return min(wirings, key=lambda each: each[0])

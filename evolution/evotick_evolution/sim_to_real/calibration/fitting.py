"""Estimate a robot's faults from how it turned, beside how it was told to turn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from evotick_evolution.sim_to_real.calibration.wall import (
    Bearings,
    bearings_to_wall,
    is_silent,
    sensor_names,
    within_reach,
)
from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Tick
from evotick_runtime.perception.jpeg import decode_frame
from evotick_runtime.wheeled import WHEEL_NAMES
from evotick_sims.robot import Robot

MAX_TICKS = 6000
_MAX_DELAY_S = 2.0
_MIN_TICKS = 30
_MAX_GAIN_ERROR = 0.03
_MAX_DEADBANDS = 40
_LAGS_S = np.arange(101) / 100
_COARSE_LAGS_S = _LAGS_S[[0, 5, 10, 20, 35, 60]]
_TICKS_A_SAMPLE = 10
"""A heading's error lasts for about this many ticks, so they count as one sample."""
_ERRORS = 2.0
"""A range reaches this many standard errors either way."""


@dataclass
class Fit:
    settings: dict[str, Any] = field(default_factory=dict)
    vary: dict[str, Any] = field(default_factory=dict)
    """For some of the settings, the range that the recording allows."""
    unknown: dict[str, str] = field(
        default_factory=lambda: {
            "robot.top_speed_cm_s": "turning shows only speed over wheel base, so the gains carry both",
            "robot.motor_noise": "it is small beside the error of a heading that is read from infrared",
        }
    )
    """Each setting that the recording cannot determine, and why."""


class _Turning(NamedTuple):
    misfit: float
    gains: Floats
    errors: Floats


def fit_robot(robot: Robot, ticks: Iterable[Tick], rate_hz: float, drive_scale: float, source: object) -> Fit:
    """A recorded command of 1 was `drive_scale` times the robot's top speed."""
    names, fit = sensor_names(robot), Fit()
    indices, readings, commands, changes = _columns(ticks, names, source)
    readings, steps = within_reach(robot, readings), robot.drive_steps or 100
    # A command holds through skipped ticks.
    drives = np.rint(commands * drive_scale * steps)[np.searchsorted(indices, np.arange(indices[-1] + 1), "right") - 1]
    bearings = bearings_to_wall(robot, names, readings)
    _fit_dead_sensors(fit, robot, dict(zip(names, readings.T, strict=True)), bearings)
    _fit_noise(fit, readings[indices < np.append(np.flatnonzero(drives.any(axis=1)), len(drives))[0]], robot)
    tried = np.unique(np.abs(drives[drives != 0])).astype(np.int64)
    deadbands, delays = ([0, *tried[:-1][:_MAX_DEADBANDS].tolist()], range(min(round(_MAX_DELAY_S * rate_hz), 200) + 1))
    rad_a_step = robot.top_speed_cm_s / robot.wheel_base_cm / rate_hz / steps

    @cache
    def turned(band: int, lag_s: float) -> Floats:
        return _turned(drives * (np.abs(drives) > band) * [-rad_a_step, rad_a_step], lag_s * rate_hz)

    @cache
    def turning(band: int, delay: int, lag_s: float) -> _Turning:
        return _fit_turning(np.vstack([np.zeros((delay + 1, 2)), turned(band, lag_s)])[indices], bearings)

    band, delay, _ = min(product(deadbands, delays, _COARSE_LAGS_S), key=lambda key: turning(*key).misfit)
    # A tick of delay looks much like a tick of lag, so the two are searched together.
    timings = list(product(delays[max(delay - 2, 0) : delay + 3], _LAGS_S.tolist()))
    delay, lag_s = min(timings, key=lambda timing: turning(band, *timing).misfit)
    best = turning(band, delay, lag_s)
    if not (np.all(best.errors < _MAX_GAIN_ERROR) and np.all((best.gains > 0.1) & (best.gains < 10))):
        reason = "it needs each wheel to turn on its own in view of one flat wall; record with `calibrate --drive`"
        fit.unknown |= dict.fromkeys(
            ("robot.delay_s", "robot.motor_lag_s", "robot.deadband", "robot.wheel_gains"), reason
        )
        return fit
    fit.settings |= {"robot.delay_s": round(delay / rate_hz, 6), "robot.wheel_gains": best.gains.round(3).tolist()}
    fit.settings["robot.motor_lag_s"] = lag_s
    worst = best.misfit * (1 + _ERRORS**2 * _TICKS_A_SAMPLE / bearings.known.sum())
    late, lags_s = zip(*(timing for timing in timings if turning(band, *timing).misfit <= worst), strict=True)
    reach = _ERRORS * np.sqrt(_TICKS_A_SAMPLE) * best.errors
    fit.vary["robot.delay_s"] = _about(min(late), max(late), rate_hz)
    fit.vary["robot.motor_lag_s"] = [min(lags_s), max(lags_s)]
    fit.vary["robot.wheel_gains"] = np.clip([best.gains - reach, best.gains + reach], 0, 10).round(3).tolist()
    if robot.drive_steps:
        fit.settings["robot.deadband"] = band
        if (moving := int(tried[tried > band][0])) > band + 1:
            fit.unknown["robot.deadband"] = f"it is from {band} to {moving - 1}, as no value between was tried"
            fit.vary["robot.deadband"] = [band, min(moving, robot.drive_steps) - 1]
    _fit_video_delay(fit, changes, turned(band, lag_s) @ best.gains, delays, rate_hz)
    return fit


def _turned(wanted_rad: Floats, lag_ticks: float) -> Floats:
    """How far each wheel has turned the robot so far. One that lags is behind by its speed times its lag."""
    kept = np.exp(-1 / lag_ticks) if lag_ticks else 0.0
    return np.asarray(np.cumsum(wanted_rad, axis=0) - lag_ticks * lfilter([1 - kept], [1, -kept], wanted_rad, axis=0))


def _about(fewest_ticks: int, most_ticks: int, rate_hz: float) -> list[float]:
    """In seconds. A delay is found only to the nearest tick."""
    return [round(max(fewest_ticks - 0.5, 0) / rate_hz, 6), round((most_ticks + 0.5) / rate_hz, 6)]


def _columns(ticks: Iterable[Tick], names: list[str], source: object) -> tuple[Any, Floats, Floats, Floats]:
    """Each tick's index, readings and commands; and how much each frame differs from the one before."""
    rows, changes, before = [], [], None
    for tick in islice(ticks, MAX_TICKS):
        if tick.index > 10 * MAX_TICKS:
            break
        if not (tick.observation.keys() >= set(names) and tick.command.keys() >= set(WHEEL_NAMES)):
            continue
        rows.append(
            [tick.index, *(tick.observation[name] for name in names), *map(tick.command.__getitem__, WHEEL_NAMES)]
        )
        if tick.jpeg:
            grey = decode_frame(tick.jpeg, "GRAY", min_width=64).astype(np.float64)
            if before is not None and before[1].shape == grey.shape:
                changes.append((before[0], tick.index, np.abs(grey - before[1]).mean()))
            before = tick.index, grey
    if len(rows) < _MIN_TICKS or not np.isfinite(rows).all():
        raise InputError(
            f"{source} lacks {_MIN_TICKS} ticks of two wheels and {', '.join(names)}; check the robot's model"
        )
    table = np.array(rows)
    return table[:, 0].astype(np.int64), table[:, 1:-2], table[:, -2:], np.array(changes)


def _fit_dead_sensors(fit: Fit, robot: Robot, readings: Mapping[str, Floats], bearings: Bearings) -> None:
    """One that the task has as dead stays so only if the recording never shows it working."""
    risen = {name for name, values in readings.items() if not is_silent(values)}
    risen |= robot.sources_without(risen).keys()  # With the common channels that those feed.
    unseen = [name for name in robot.dead_sensors if name not in (*risen, *bearings.dead_sensors)]
    if robot.dead_sensors or bearings.dead_sensors:
        fit.settings["robot.dead_sensors"] = [*bearings.dead_sensors, *unseen]
    if unseen:
        fit.unknown["robot.dead_sensors"] = f"{', '.join(unseen)} never saw anything, and so stays dead, as in the task"


def _fit_noise(fit: Fit, at_rest: Floats, robot: Robot) -> None:
    unclipped = at_rest[:, ((at_rest > 0) & (at_rest < 1)).all(axis=0)]
    if robot.stand_in:
        fit.unknown["robot.sensors.noise_cm"] = "a recording has only the nearest of each sector's beams"
    elif len(at_rest) < 10 or not unclipped.size:
        fit.unknown["robot.ir_noise"] = "it needs ten ticks at rest at the start, with something in view"
    else:
        fit.settings["robot.ir_noise"] = round(float(np.sqrt(unclipped.var(axis=0, ddof=1).mean())), 4)


def _fit_turning(turned_rad: Floats, bearings: Bearings) -> _Turning:
    """Regress heading on each wheel's turning so far. Each stretch in view of a wall has its own zero."""
    known = bearings.known
    if known.sum() < _MIN_TICKS:
        return _Turning(np.inf, np.zeros(2), np.full(2, np.inf))
    heading_rad = np.unwrap(bearings.heading_rad[known])
    breaks = (np.diff(np.flatnonzero(known), prepend=0) > 3) | (np.abs(np.diff(heading_rad, prepend=0)) > 0.7)
    stretch = np.cumsum(breaks) - breaks[0]
    table = np.column_stack([turned_rad[known], heading_rad])
    table -= np.column_stack([np.bincount(stretch, column) / np.bincount(stretch) for column in table.T])[stretch]
    inverse = np.linalg.inv(table[:, :2].T @ table[:, :2] + 1e-9 * np.eye(2))
    gains = inverse @ table[:, :2].T @ table[:, 2]
    misfit = float(np.mean(np.square(table[:, 2] - table[:, :2] @ gains)))
    return _Turning(misfit, gains, np.sqrt((misfit + 1e-6) * np.diag(inverse)))


def _fit_video_delay(fit: Fit, changes: Floats, heading_rad: Floats, delays: range, rate_hz: float) -> None:
    """Frames differ when the robot has turned between them."""
    if len(changes) < _MIN_TICKS or not changes[:, 2].std():
        fit.unknown["camera.delay_s"] = "the recording has no moving video"
        return
    late = [np.concatenate([np.zeros(delay + 1), heading_rad])[changes[:, :2].astype(np.int64)] for delay in delays]
    likeness = [np.corrcoef(np.sqrt(np.abs(np.diff(pairs)[:, 0])), changes[:, 2])[0, 1] for pairs in late]
    if max(likeness) > 0.5:
        fit.settings["camera.delay_s"] = round((delay := int(np.argmax(likeness))) / rate_hz, 6)
        fit.vary["camera.delay_s"] = _about(delay, delay, rate_hz)
    else:
        fit.unknown["camera.delay_s"] = "the video does not follow the robot's turns"

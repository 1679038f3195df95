"""How far each setting can be from the nominal one before a champion's score falls."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evotick_evolution.config import flattened
from evotick_evolution.runs.champion import Champion

_MORE_CRASHES = 0.05


class Axis(NamedTuple):
    name: str
    key: str
    values: Sequence[Any]
    """What is shown for each point."""
    settings: Sequence[Any]
    """What `key` is set to for each."""
    nominal: float | None
    """None if the values are in no order."""


class Point(NamedTuple):
    setting: str
    value: Any
    fitness: float | None
    kept: float | None
    """As a share of the nominal fitness."""
    success_rate: float | None
    crash_rate: float
    holds: bool


def usual_axes(champion: Champion) -> Iterator[Axis]:
    experiment = champion.experiment
    robot, chip = experiment.robot, experiment.chip
    if experiment.arena:
        yield axis_of(champion, "robot.delay_s", [robot.delay_s + more_s for more_s in (0.1, 0.2, 0.4, 0.6, 1)])
        yield axis_of(champion, "robot.motor_lag_s", [0, 0.1, 0.2, 0.3, 0.5, 0.8])
        if robot.drive_steps:
            yield axis_of(champion, "robot.deadband", [tenths * robot.drive_steps // 10 for tenths in range(7)])
        yield axis_of(champion, "robot.ir_noise", [0.02, 0.05, 0.1, 0.2])
        yield axis_of(champion, "robot.motor_noise", [0.05, 0.1, 0.2, 0.4])
        for wheel, side in enumerate(("left", "right")):
            gains = sorted({round(robot.wheel_gains[wheel] * factor, 6) for factor in (0.7, 0.8, 0.9, 1, 1.1, 1.2)})
            pairs = [[gain if n == wheel else own for n, own in enumerate(robot.wheel_gains)] for gain in gains]
            yield Axis(f"{side} wheel's gain", "robot.wheel_gains", gains, pairs, round(robot.wheel_gains[wheel], 6))
        factors = [0.15, 0.3, 0.5, 0.7, 0.85, 1, 1.25, 1.5]  # Of every surface at once, which is what the gain does.
        yield Axis("reflectance", "robot.ir_gain", factors, [robot.ir_gain * factor for factor in factors], 1)
    if experiment.camera:
        yield axis_of(champion, "camera.delay_s", [0, 0.3, 0.6, 0.9, 1.2, 1.8])
        yield axis_of(champion, "camera.pixel_noise", [10, 20, 40, 80])
    if champion.on_chip():
        yield Axis("die", "chip.dies", range(8), [[serial] for serial in range(8)], None)
        yield axis_of(champion, "chip.corner", [corner.name for corner in chip.constants.corners])
        yield axis_of(champion, "chip.mismatch", [0, 2, 4, 8])


def axis_of(champion: Champion, key: str, values: Sequence[Any]) -> Axis:
    """Numbers are put in order, with the nominal one among them."""
    nominal = flattened(champion.experiment.table()).get(key)
    if not all(type(each) in (int, float) for each in (nominal, *values)):
        return Axis(key, key, values, values, None)
    ordered = sorted({round(each, 9) for each in (*values, nominal)})  # type: ignore[arg-type]
    return Axis(key, key, ordered, ordered, round(nominal, 9))  # type: ignore[arg-type]


def holds(fitness: float | None, crash_rate: float, nominal: float, nominal_crash_rate: float, keep: float) -> bool:
    """Whether it keeps this share of its fitness, and crashes in few more of its trials."""
    is_fit = fitness is not None and fitness >= nominal - (1 - keep) * abs(nominal)
    return is_fit and crash_rate <= nominal_crash_rate + _MORE_CRASHES + 1e-9


def margin(axis: Axis, points: Sequence[Point]) -> list[Any]:
    """The values at which it holds. If they are in order, only those that no failure parts from the nominal one."""
    if axis.nominal is None:
        return [point.value for point in points if point.holds]
    failures = [point.value for point in points if not point.holds]
    return [
        value
        for value in axis.values
        if not any(min(value, axis.nominal) <= each <= max(value, axis.nominal) for each in failures)
    ]

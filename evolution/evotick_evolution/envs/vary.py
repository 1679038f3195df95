"""`[vary]`: settings that are drawn afresh for each trial."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from msgspec import structs

from evotick_evolution.envs.quantities import NewValue, converted, quantities, unknown_quantity, with_value
from evotick_evolution.envs.scenario import AnyScenario, Scenario
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

PARTS = ("robot", "arena", "camera", "chip", "change")
MAX_CHOICES = 1000
OBSTACLE_KEYS = ("arena.walls", "arena.cylinders", "arena.obstacle")
"""How the keys begin that say where obstacles are."""

_ROBOT = "top_speed_cm_s wheel_base_cm deadband wheel_gains motor_noise motor_lag_s wheel_slip wall_sliding"
_SENSING = "ir_gain ir_noise delay_s jitter_s packet_loss"
_ARENA = "reflectance start_cm start_heading_deg walls cylinders cylinder_shift_cm cylinder_tint"
_WITHIN_A_BATCH = {
    *(("robot", name) for name in f"{_ROBOT} {_SENSING}".split()),
    *(("arena", name) for name in f"{_ARENA} obstacle_offset_cm obstacles_mirrored".split()),
    ("camera", "delay_s"),
}
"""What a simulation can hold for each of its trials. Trials that differ in anything else are simulated apart."""


def drawn_part(scenario: Scenario, part: str, trial: Trial) -> Any:
    """The robot, the arena, the camera or the chip of one trial."""
    return _drawn(scenario, part, trial, sorted(scenario.vary))


def drawn(scenario: AnyScenario, trial: Trial) -> AnyScenario:
    """One trial's scenario, in which nothing is left to vary."""
    return settled(scenario, trial, lambda _key: True)


def for_batch(scenario: AnyScenario, trial: Trial) -> AnyScenario:
    """With only what can vary within one simulation left to vary."""
    return settled(scenario, trial, lambda key: tuple(key.split(".")[:2]) not in _WITHIN_A_BATCH)


def settled(scenario: AnyScenario, trial: Trial, is_chosen: Callable[[str], bool]) -> AnyScenario:
    """With this trial's values for the chosen keys, which then vary no more."""
    if not (keys := sorted(filter(is_chosen, scenario.vary))):
        return scenario
    parts = {part: _drawn(scenario, part, trial, keys) for part in PARTS}
    return structs.replace(scenario, vary={k: v for k, v in scenario.vary.items() if k not in keys}, **parts)


def only_obstacles(scenario: AnyScenario) -> AnyScenario:
    """With nothing left to vary but where the obstacles are."""
    kept = {key: spread for key, spread in scenario.vary.items() if key.startswith(OBSTACLE_KEYS)}
    return scenario if kept == scenario.vary else structs.replace(scenario, vary=kept)


def batches(scenario: Scenario, trials: Sequence[Trial]) -> list[Sequence[Trial]]:
    """Cut the trials wherever the next cannot be simulated together with the last."""
    if for_batch(scenario, trials[0]) is scenario:
        return [trials]
    return [list(group) for _, group in groupby(trials, partial(for_batch, scenario))]


def _drawn(scenario: Scenario, part: str, trial: Trial, keys: Sequence[str]) -> Any:
    value = getattr(scenario, part)
    for key in keys:
        if key.partition(".")[0] == part:
            try:
                value = with_value(value, key, partial(_draw, scenario.vary[key], trial))
            except ValueError as error:
                raise InputError(f"vary.{key} drew a value that does not go with the others: {error}") from None
    return value


def _draw(spread: Any, trial: Trial, name: str, usual: Any, kind: Any) -> Any:
    """Each name has a number of its own, so what one setting draws does not depend on which others vary."""
    if isinstance(spread, dict):
        return converted(spread["choice"][int(trial.share(name) * len(spread["choice"]))], kind)
    return _each_number(partial(_between, trial), name, usual, *spread)


def _between(trial: Trial, name: str, usual: Any, low: float, high: float) -> float:
    if isinstance(usual, int):
        return math.floor(low + trial.share(name) * (high + 1 - low))
    return low + trial.share(name) * (high - low)


def _each_number(pick: Callable[..., Any], name: str, usual: Any, low: Any, high: Any) -> Any:
    """A setting such as `wheel_gains` holds several numbers. An end of a range gives one for each, or one for all."""
    if not (sizes := {len(each) for each in (usual, low, high) if isinstance(each, tuple | list)}):
        return pick(name, usual, low, high)
    if len(sizes) > 1:
        raise ValueError("each end of its range must be one number, or as many as the setting has")
    items = ([*each] if isinstance(each, tuple | list) else [each] * min(sizes) for each in (usual, low, high))
    return tuple(_each_number(pick, f"{name}[{n}]", *own) for n, own in enumerate(zip(*items, strict=True)))


def check_vary(scenario: Scenario) -> None:
    """Raise ValueError unless every key is a physical quantity, and both ends or all choices are right for it."""
    if not scenario.vary:
        return
    known = [key for part in PARTS for key in quantities(getattr(scenario, part), part)]
    for key, spread in scenario.vary.items():
        try:
            if key not in known or (key.startswith("robot.") and scenario.arena is None):
                raise unknown_quantity(key, known)
            for extreme in _extremes(spread):
                part = with_value(getattr(scenario, key.partition(".")[0]), key, extreme)
                if key.startswith("robot.") and part.channels() != scenario.robot.channels():
                    raise ValueError("it would change which senses the robot has")
        except ValueError as error:
            cause = str(error).replace("Expected", "expected")
            raise ValueError(f"vary: {cause}" if key not in known else f"vary.{key}: {cause}") from None


def _extremes(spread: Any) -> Iterator[NewValue]:
    choices = spread.get("choice") if isinstance(spread, dict) and len(spread) == 1 else None
    if isinstance(choices, list | tuple) and 0 < len(choices) <= MAX_CHOICES:
        yield from (partial(_chosen, each) for each in choices)
    elif isinstance(spread, list | tuple) and len(spread) == 2:
        yield from (partial(_end, spread, end) for end in range(2))
    else:
        raise ValueError(f"give a range as [low, high], or up to {MAX_CHOICES} values as {{ choice = [a, b, c] }}")


def _chosen(value: Any, _name: str, _usual: Any, kind: Any) -> Any:
    return converted(value, kind)


def _end(spread: Sequence[Any], end: int, name: str, usual: Any, kind: Any) -> Any:
    def pick(_name: str, _usual: Any, *ends: Any) -> Any:
        if not all(type(each) in (int, float) for each in ends):
            raise ValueError("only numbers have a range; give other values as { choice = [a, b] }")
        if ends[0] > ends[1]:
            raise ValueError("a range is [low, high]")
        return ends[end]

    return converted(_each_number(pick, name, usual, *spread), kind)

"""Go to a switch, then sit under the lamp that it lights: Floreano and Urzelai (2001)."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from evotick_evolution.envs.trajectory import Trajectory, step_sum
from evotick_evolution.tasks.base import SPREAD, Task
from evotick_runtime.arrays import Floats

_LAST_SHARE, _STAYING = 0.2, 0.8


@lru_cache(maxsize=1)
def _basking(run: Trajectory) -> Floats:
    distance_cm, lamp = run.distance_cm("lamp")
    is_braking = run.touching & run.scenario.trial.contact_ends  # A live run goes on after contact.
    return ((distance_cm < lamp.radius_cm) & run.lit & run.running & ~is_braking) * 1.0


def fitness(run: Trajectory) -> Floats:
    """The share of its life that the robot spends under the lit lamp."""
    return np.asarray(_basking(run).mean(axis=0))


def reached(run: Trajectory) -> Floats:
    """With no crash, under the lit lamp for longer than one lighting could give.

    If the lamp stays lit for ever, it must be under it for most of the last fifth of its life.
    """
    if lamp_s := run.arena.lamp_s:
        has_crashed = run.crashed & run.scenario.trial.contact_ends
        return np.asarray(((step_sum(_basking(run)) * run.step_s > lamp_s) & ~has_crashed) * 1.0)
    last_steps = max(round(_LAST_SHARE * len(run.running)), 1)
    return np.asarray((_basking(run)[-last_steps:].mean(axis=0) >= _STAYING) * 1.0)


def _shaped(run: Trajectory, scores: Floats) -> Floats:
    """The paper gives nothing for the switch, so most early robots tie at 0.

    If the lamp goes out again, nearness to the next goal counts too.
    """
    progress = run.lit * 1.0
    if run.arena.lamp_s:
        to_go_cm = np.where(run.lit, run.distance_cm("lamp")[0], run.distance_cm("switch")[0])
        progress = 0.5 * progress + 1 - to_go_cm / run.arena.width_cm
    return scores + 0.5 * reached(run) + 0.2 * step_sum(progress * run.running) / len(run.lit)


LIGHT_SWITCH = Task(
    [SPREAD, Path(__file__).with_suffix(".toml")],
    fitness,
    reached,
    _shaped,
    zones=["lamp", "switch"],
    rewards=_basking,
    reads_only_ir=True,
)

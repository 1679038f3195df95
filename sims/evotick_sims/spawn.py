"""Where a trial's robot starts."""

import math

import numpy as np

from evotick_runtime.errors import InputError
from evotick_sims.arena import Arena
from evotick_sims.trials import Trial
from evotick_sims.world import World, clearance_cm

_START_MARGIN_CM = 2.0
_START_ATTEMPTS = 10_000


def start_pose(arena: Arena, world: World, radius_cm: float, trial: Trial) -> tuple[float, float, float]:
    stream = trial.stream()
    heading_rad = math.tau * (trial.sector + stream.random()) / trial.sectors
    if arena.start_heading_deg is not None:
        heading_rad = math.radians(arena.start_heading_deg)
    if arena.start_cm is None:
        return (*_free_place(arena, world, radius_cm, stream), heading_rad)
    x_cm, y_cm = map(float, arena.start_cm)
    if not arena.is_floor(arena.start_cm) or clearance_cm(world, x_cm, y_cm) < radius_cm:
        raise InputError(
            f"arena.start_cm ({x_cm:g}, {y_cm:g}) is outside the arena or overlaps an obstacle; "
            f"leave the robot's radius, {radius_cm:g} cm, free around it"
        )
    return x_cm, y_cm, heading_rad


def _free_place(arena: Arena, world: World, radius_cm: float, stream: np.random.Generator) -> tuple[float, float]:
    """Never on the target or the switch, which would hand the robot a part of its task."""
    for _ in range(_START_ATTEMPTS):
        place = stream.random() * arena.width_cm, stream.random() * arena.height_cm
        goals = filter(None, (arena.target, arena.switch))
        on_goal = any(math.dist(place, zone.centre_cm) < zone.radius_cm for zone in goals)
        if not on_goal and clearance_cm(world, *place) >= radius_cm + _START_MARGIN_CM and arena.is_floor(place):
            return place
    raise InputError(
        f"the arena has no free place for a robot of radius {radius_cm:g} cm; "
        "check that its sizes are in centimetres, or set arena.start_cm"
    )

"""Cast a lidar's beams. Each obstacle meets only the beams that point at it, with sixteen of them in the lanes."""

import math
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices, Singles
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import PIXEL_WIDTH, load, minimum, pixel_rows, store
from evotick_runtime.perception.lidar import Pooling, beam_angles_rad
from evotick_sims.geometry import COS, LENGTH, NO_HIT_CM, RADIUS, SIN, gap_cm, in_frame_of, ray_cm, rotate_inverse
from evotick_sims.scene import AHEAD_X, AHEAD_Y, X_CM, Y_CM
from evotick_sims.sensors.lidar import Lidar
from evotick_sims.trials import Noise, Use
from evotick_sims.world import obstacles_near, world_of

_COS, _SIN, _HIT_CM = range(3)
_ANGLE_ERROR_RAD = 0.006
_NOISE_REACH = 5.0
"""Standard deviations. An obstacle that is farther than this out of range is never noticed."""


class Scanner:
    """A reader of the pooled channels, and then of each beam if there is room for them."""

    def __init__(self, scene: Any, lidar: Lidar, pooling: Pooling) -> None:
        self._pooling, self._runs = pooling, pooling.runs(angles_rad := beam_angles_rad(lidar.beams))
        beams = pixel_rows(3, -(-lidar.beams // PIXEL_WIDTH) * PIXEL_WIDTH)
        beams[_COS], beams[_SIN] = (np.resize(each(angles_rad), beams.shape[1]) for each in (np.cos, np.sin))
        needed_cm = lidar.range_cm if pooling.sectors else min(lidar.range_cm, pooling.curve[-1][0])
        reach_cm, heading_rad = needed_cm + _NOISE_REACH * lidar.noise_cm, math.radians(lidar.heading_deg)
        world = scene.world_within(reach_cm + math.hypot(*lidar.place_cm))
        mount = (*map(float, lidar.place_cm), math.cos(heading_rad), math.sin(heading_rad))
        limits_cm = float(lidar.min_range_cm), float(lidar.range_cm), float(reach_cm)
        self._nearest_cm = np.full((len(self._runs.starts) + 1, len(scene.active)), np.inf)
        self._arguments = (tuple(world), scene.state, scene.active, mount, limits_cm, beams, self._runs.starts)
        self._noise, self._pooled = Noise(scene.trials, Use.LIDAR, lidar.beams, lidar.noise_cm), len(pooling.channels)

    def __call__(self, readings: Floats) -> None:
        _scan(*self._arguments, next(self._noise), self._nearest_cm, readings[self._pooled :])
        readings[: self._pooled] = self._pooling.levels(self._runs, self._nearest_cm)


@inlined
def _rough_angle_rad(x: float, y: float) -> float:
    """`atan2`, to within 0.004 and several times as fast."""
    share = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    angle_rad = share * (math.pi / 4 + 0.273 * (1.0 - share))
    angle_rad = math.pi / 2 - angle_rad if abs(y) > abs(x) else angle_rad
    return math.copysign(math.pi - angle_rad if x < 0.0 else angle_rad, y)


@inlined
def _cast_at(obstacle: Floats, pose: Any, reach_cm: float, count: int, beams: Singles) -> None:
    along_cm, beside_cm = in_frame_of(obstacle, pose[0], pose[1])
    near_cm, length_cm, radius_cm = gap_cm(obstacle, along_cm, beside_cm), obstacle[LENGTH], obstacle[RADIUS]
    if near_cm >= reach_cm:
        return
    cos, sin = rotate_inverse(obstacle[COS], obstacle[SIN], pose[2], pose[3])
    start_x, start_y = rotate_inverse(-along_cm, -beside_cm, cos, -sin)
    ends_rad = (
        _rough_angle_rad(start_x, start_y),
        _rough_angle_rad(start_x + length_cm * cos, start_y + length_cm * sin),
    )
    first_rad, last_rad = ends_rad if beside_cm >= 0.0 else (ends_rad[1], ends_rad[0])
    last_rad += math.tau if last_rad < first_rad - 2 * _ANGLE_ERROR_RAD else 0.0
    spare_rad = 2 * _ANGLE_ERROR_RAD + math.pi / 2 * radius_cm / max(near_cm + radius_cm, radius_cm, 1e-30)
    first = int((first_rad - spare_rad) * (count / math.tau) + count)
    left = min(int((last_rad + spare_rad) * (count / math.tau) + count) + 1 - first, count)
    while left > 0:
        first = first - count if first >= count else first
        block = first // PIXEL_WIDTH
        ahead, across = rotate_inverse(load(beams[_COS], block), load(beams[_SIN], block), cos, sin)
        hit_cm = ray_cm(length_cm, radius_cm, along_cm, beside_cm, ahead, across, reach_cm)
        store(beams[_HIT_CM], block, minimum(hit_cm, load(beams[_HIT_CM], block)))
        done = min((block + 1) * PIXEL_WIDTH, count) - first
        first, left = first + done, left - done


@kernel
def _scan(
    world_fields: Any,
    state: Floats,
    active: Flags,
    mount: Any,
    limits_cm: Any,
    beams: Singles,
    run_starts: Indices,
    noises: Floats,
    nearest_cm: Floats,
    ranges_cm: Floats,
) -> None:
    """Write each run's nearest echo, and each beam's if `ranges_cm` has any rows."""
    (least_cm, most_cm, reach_cm), count, hits_cm = limits_cm, noises.shape[1], beams[_HIT_CM]
    for robot in range(len(active)):
        if not active[robot]:
            continue
        world, own, noise = world_of(world_fields, robot), state[:, robot], noises[robot % len(noises)]
        east_cm, north_cm = rotate_inverse(mount[0], mount[1], own[AHEAD_X], -own[AHEAD_Y])
        zero_x, zero_y = rotate_inverse(mount[2], mount[3], own[AHEAD_X], -own[AHEAD_Y])
        pose = own[X_CM] + east_cm, own[Y_CM] + north_cm, zero_x, zero_y
        for block in range(len(hits_cm) // PIXEL_WIDTH):
            store(hits_cm, block, NO_HIT_CM)
        for place in obstacles_near(world, own[X_CM], own[Y_CM]):
            _cast_at(world.obstacles[world.nearby[place]], pose, reach_cm, count, beams)
        for run in range(len(run_starts)):
            least_echo_cm = math.inf
            for beam in range(run_starts[run], run_starts[run + 1] if run + 1 < len(run_starts) else count):
                echo_cm = hits_cm[beam] + noise[beam]
                echo_cm = echo_cm if (echo_cm >= least_cm) & (echo_cm <= most_cm) else math.inf
                least_echo_cm = min(least_echo_cm, echo_cm)
                if len(ranges_cm):
                    ranges_cm[beam, robot] = echo_cm
            nearest_cm[run, robot] = least_echo_cm

"""Find the mirror in a camera's frames: the centre about which edges are circles, and its rim."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, signal

from evotick_runtime.arrays import Floats
from evotick_runtime.perception.mirror import Mirror
from evotick_runtime.perception.retina import Image

_WORKING_HEIGHT_PX = 120
_SPOKES = np.exp(1j * np.linspace(0, 2 * np.pi, 72, endpoint=False))
_CLEAR_SLOPE = 0.15
_FLOOR_SHARE, _SKY_SHARE = 0.425, 0.948
"""Of the rim's radius. Assumed, so check the preview."""


def find_mirror(frames: Sequence[Image]) -> Mirror:
    height, width = frames[0].shape[:2]
    stride = max(round(min(height, width) / _WORKING_HEIGHT_PX), 1)
    # The room blurs away in the mean of several frames, and the mirror stays.
    grey = ndimage.gaussian_filter(np.mean([frame.mean(axis=2) for frame in frames], axis=0), 0.7 * stride)
    slopes = np.gradient(np.log(grey[::stride, ::stride] + 20))
    side = min(slopes[0].shape)
    radii = np.arange(0.05 * side, 0.75 * side, 0.5)
    centre, reach = complex(*slopes[0].shape[::-1]) / 2, 0.16 * side
    for count in (13, 7, 5, 5):
        offsets = np.linspace(-reach, reach, count)
        candidates = (centre + offsets + 1j * offsets[:, None]).ravel()
        centre = max(candidates, key=lambda each: np.sum(_roundness(slopes, each, radii) ** 4 * radii))
        reach = 2 * reach / (count - 1)
    roundness = _roundness(slopes, centre, radii) * (radii > 0.25 * side)
    peaks, _ = signal.find_peaks(roundness, 0.7 * roundness.max(), prominence=0.2 * roundness.max())
    rim_px = stride * radii[peaks[-1] if len(peaks) else roundness.argmax()]
    centre_px = (round(centre.real * stride + 0.5, 1), round(centre.imag * stride + 0.5, 1))
    floor_px, sky_px = (round(float(share * rim_px), 1) for share in (_FLOOR_SHARE, _SKY_SHARE))
    return Mirror((width, height), (float(centre_px[0]), float(centre_px[1])), floor_px, sky_px)


def _roundness(slopes: Sequence[Floats], centre: complex, radii: Floats) -> Floats:
    """At each radius, the share of the spokes that meet an edge squarely."""
    points = centre + radii[:, None] * _SPOKES
    down, across = (ndimage.map_coordinates(each, [points.imag, points.real], order=1) for each in slopes)
    slope = (across + 1j * down) / _SPOKES
    size = np.abs(slope) + 1e-9
    return np.asarray((np.tanh(size / _CLEAR_SLOPE) * (slope.real / size) ** 16).mean(axis=1))

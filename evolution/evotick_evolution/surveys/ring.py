"""Find the mirror in a camera's frames: the centre about which edges are circles, and its rim."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from evotick_runtime.arrays import Floats
from evotick_runtime.perception.mirror import Mirror
from evotick_runtime.perception.retina import Image

_WORKING_HEIGHT_PX = 120
_SPOKES = np.exp(1j * np.linspace(0, 2 * np.pi, 72, endpoint=False))
_FLOOR_SHARE, _SKY_SHARE = 0.425, 0.948
"""Of the rim's radius. Assumed, so check the preview."""


def find_mirror(frames: Sequence[Image]) -> Mirror:
    height, width = frames[0].shape[:2]
    stride = max(round(min(height, width) / _WORKING_HEIGHT_PX), 1)
    # The room blurs away in the mean of several frames, and the mirror stays.
    grey = ndimage.gaussian_filter(np.mean([frame.mean(axis=2) for frame in frames], axis=0), 0.7 * stride)
    grey = np.log(grey[::stride, ::stride] + 20)
    radii = np.arange(0.2 * min(grey.shape), 0.75 * min(grey.shape), 0.5)
    centre, reach = complex(grey.shape[1] / 2, grey.shape[0] / 2), 0.16 * min(grey.shape)
    for count in (15, 7, 7, 7):
        offsets = np.linspace(-reach, reach, count)
        candidates = (centre + offsets + 1j * offsets[:, None]).ravel()
        centre = max(candidates, key=lambda each: np.sum(_roundness(grey, each, radii) ** 4))
        reach = 2 * reach / (count - 1)
    rim_px = stride * (radii[_roundness(grey, centre, radii).argmax()] + 0.25)
    centre_px = (round(centre.real * stride + 0.5, 1), round(centre.imag * stride + 0.5, 1))
    floor_px, sky_px = (round(float(share * rim_px), 1) for share in (_FLOOR_SHARE, _SKY_SHARE))
    return Mirror((width, height), (float(centre_px[0]), float(centre_px[1])), floor_px, sky_px)


def _roundness(grey: Floats, centre: complex, radii: Floats) -> Floats:
    """At each radius, how much the brightness changes the same way along all the spokes."""
    points = centre + radii[:, None] * _SPOKES
    along = ndimage.map_coordinates(grey, [points.imag, points.real], order=1, mode="nearest")
    changes = np.diff(along, axis=0)
    return np.asarray(np.abs((np.sign(changes) * np.sqrt(np.abs(changes))).mean(axis=1)))

"""The panorama that filters see: 64 columns of 8 square pixels.

Columns run clockwise from straight behind, so the edge between 31 and 32 is straight ahead. Row 0 is
the top, and the horizon is half way down.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Singles

COLUMNS, ROWS = 64, 8
PIXEL_RAD = math.tau / COLUMNS

Image = NDArray[np.uint8]
"""Shape (height, width, 3): red, green and blue."""


def as_planes(picture: Floats | Image) -> Singles:
    """From (rows, columns, 3) to what kernels take: (3, rows, columns)."""
    return np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32)


def as_picture(planes: Singles | Image) -> Image:
    return np.asarray(np.rint(np.clip(planes, 0, 255)).transpose(1, 2, 0), np.uint8)

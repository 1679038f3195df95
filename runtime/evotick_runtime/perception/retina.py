"""The panorama that filters see: 64 columns of 8 square pixels.

Columns run clockwise from straight behind, so the edge between 31 and 32 is straight ahead. Row 0 is
the top, and the horizon is half way down.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats

COLUMNS, ROWS = 64, 8
PIXEL_RAD = math.tau / COLUMNS

Image = NDArray[np.uint8]
"""Shape (height, width, 3): red, green and blue."""


def as_strips(picture: Floats | Image) -> Floats:
    """From (rows, columns, 3) to what kernels take: a strip of rows for each column and colour."""
    return np.ascontiguousarray(picture.transpose(1, 2, 0), np.float64).reshape(-1, ROWS)


def as_picture(strips: Floats | Image) -> Image:
    return np.rint(np.clip(strips, 0, 255)).astype(np.uint8).reshape(-1, 3, ROWS).transpose(2, 0, 1)

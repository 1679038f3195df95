"""A test picture that says which frame it is: sixteen bars that spell its number in binary."""

import numpy as np
import simplejpeg
from numpy.typing import NDArray

WIDTH, HEIGHT = 188, 120
_BITS = 16
_BIT_OF_COLUMN = _BITS - 1 - np.arange(WIDTH) * _BITS // WIDTH


def numbered_frame(number: int) -> bytes:
    """Return a JPEG of the K-Junior camera's size. Numbers wrap at 65,536."""
    row = np.where(number >> _BIT_OF_COLUMN & 1, 230, 25).astype(np.uint8)
    pixels = np.tile(row, (HEIGHT, 1))[:, :, np.newaxis]
    return bytes(simplejpeg.encode_jpeg(pixels, quality=80, colorspace="GRAY"))


def frame_number(grey: NDArray[np.uint8]) -> int:
    return sum(1 << bit for bit in range(_BITS) if grey[:, bit == _BIT_OF_COLUMN].mean() > 127)

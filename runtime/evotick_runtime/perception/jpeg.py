"""Decode JPEG frames as real cameras send them. Errors are `ValueError`."""

from typing import Any

import numpy as np
import simplejpeg

from evotick_runtime.perception.retina import Image

# What a decoder would go on to read if the image's own data ran out: noise, before and after every restart marker.
_MORE_DATA = b"".join(b"\x5a\xc3\x96" * 20 + bytes([0xFF, 0xD0 + number]) for number in range(8)) + b"\x5a\xc3\x96" * 20


def frame_size(jpeg: bytes) -> tuple[int, int]:
    """The width and the height, in pixels."""
    height, width, *_ = simplejpeg.decode_jpeg_header(jpeg, strict=False)
    return width, height


def decode_frame(jpeg: bytes, colorspace: str = "RGB", **options: Any) -> Image:
    """Shape (height, width, colours). Stray bytes are passed over, as a browser would, but a cut image is refused."""
    try:
        return np.asarray(simplejpeg.decode_jpeg(jpeg, colorspace, **options))
    except ValueError as warning:
        if "premature end" in str(warning).lower():
            raise
    # The decoder reports only its first complaint, so that one may have hidden a cut.
    body = jpeg.removesuffix(b"\xff\xd9")
    image, longer = (
        simplejpeg.decode_jpeg(body + more + b"\xff\xd9", colorspace, strict=False, **options)
        for more in (b"", _MORE_DATA)
    )
    if not np.array_equal(image, longer):
        raise ValueError("the image is cut short")
    return np.asarray(image)

"""Turn a ROS occupancy map, which is a YAML file and an image, into an arena."""

import io
import math
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
import yaml
from contourpy import contour_generator
from msgspec import Meta
from PIL import Image, UnidentifiedImageError
from scipy import ndimage

from evotick_evolution.config import Table, path_from
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.errors import InputError
from evotick_runtime.files import read_limited, read_text
from evotick_sims.arena import MAX_OBSTACLES
from evotick_sims.robot import Share

MAX_YAML_BYTES, MAX_IMAGE_BYTES, MAX_PIXELS = 2**14, 2**26, 5000**2
_TOLERANCE_PX = 0.75
"""How far a wall may be from the pixels' edge. This turns a staircase into one straight wall."""
_UNKNOWN_GREY = 205


class _Map(msgspec.Struct):
    image: str
    resolution: Annotated[float, Meta(gt=0, le=10)]
    """Metres to a pixel."""
    negate: bool = False
    occupied_thresh: Share = 0.65
    free_thresh: Share = 0.196
    mode: Literal["trinary", "scale"] = "trinary"


def arena_of_map(path: Path) -> Table:
    """The floor is the map's largest free region, and the arena is the rectangle that just holds it."""
    described = _description(path)
    floor = _floor(described, _pixels(path_from(path.parent, described.image)), path)
    (box,), pixel_cm = ndimage.find_objects(floor.astype(np.int8)), 100 * described.resolution
    floor = np.pad(floor[box][::-1], 1)
    contours = [np.asarray(each) for each in contour_generator(z=floor * 1.0, line_type="Separate").lines(0.5)]
    if sum(map(len, contours)) > 50 * MAX_OBSTACLES:
        raise InputError(f"{path} has too much detail for an arena of {MAX_OBSTACLES} walls; crop it or clean it")
    outlines = [((_simplified(each) - 0.5) * pixel_cm).round(3).tolist() for each in contours]
    height_cm, width_cm = (round((side - 2) * pixel_cm, 3) for side in floor.shape)
    return {"width_cm": width_cm, "height_cm": height_cm, "outlines_cm": outlines}


def _description(path: Path) -> _Map:
    try:
        # Every value stays text, because YAML 1.1 would not take 5e-2 for a number, and ROS does.
        table = yaml.load(read_text(path, MAX_YAML_BYTES), yaml.BaseLoader)
        return msgspec.convert(table, _Map, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path} is not a ROS map's description: {error}") from None


def _pixels(path: Path) -> Floats:
    """Shape (rows, columns, 4), with alpha last."""
    content = read_limited(path, MAX_IMAGE_BYTES)
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=["PPM", "PNG", "BMP", "JPEG"])
        if math.prod(image.size) > MAX_PIXELS:
            raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = "it is not a PGM or a PNG image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"cannot use {path} as a map: {cause}") from None


def _floor(described: _Map, pixels: Floats, source: Path) -> Flags:
    grey = pixels[..., :3].mean(axis=2, dtype=np.float32)
    occupancy = grey / 255 if described.negate else 1 - grey / 255
    # ROS 2 saves unknown cells in this grey beside a threshold that would read them as free.
    is_free = (occupancy < described.free_thresh) & (grey != _UNKNOWN_GREY) & (pixels[..., 3] == 255)
    regions, count = ndimage.label(is_free)
    if not count:
        raise InputError(f"{source} has no free space; check its `negate` and `free_thresh`")
    floor = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    # An unknown patch that has only floor round it is a gap between scans, and no obstacle.
    patches, _ = ndimage.label(np.pad(~floor, 1, constant_values=True), np.ones((3, 3)))
    solid = [patches[0, 0], *np.unique(patches[1:-1, 1:-1][occupancy > described.occupied_thresh])]
    return np.asarray(floor | ~np.isin(patches[1:-1, 1:-1], solid))


def _simplified(ring: Floats) -> Floats:
    """Douglas and Peucker's algorithm. The ring's last point is its first, and at least three others are kept."""
    points, last = ring @ [1, 1j], len(ring) - 1
    far = int(np.abs(points - points[0]).argmax())
    kept, spans = {0, far}, [(0, far), (far, last)]
    while spans:
        start, end = spans.pop(0)
        between, along = points[start:end] - points[start], points[end] - points[start]
        errors = np.abs(between - along * np.clip((between / along).real, 0, 1))
        if errors.max() > (_TOLERANCE_PX if len(kept) >= 4 else 0):
            kept.add(middle := start + int(errors.argmax()))
            spans += [(start, middle), (middle, end)]
    return ring[sorted(kept)]

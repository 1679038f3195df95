"""The ring that a camera sees in a conical mirror, and the panorama that it holds."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.perception.retina import COLUMNS, ROWS, Image

Pixels = Annotated[float, Meta(ge=0, le=20_000)]
Side = Annotated[int, Meta(ge=16, le=20_000)]

_HOUSING = 45


class Mirror(Struct, frozen=True, forbid_unknown_fields=True):
    """Places are from the frame's top left corner. The default has the robot's right on the image's left."""

    frame_px: tuple[Side, Side] = (188, 120)
    centre_px: tuple[Pixels, Pixels] = (94.0, 60.0)
    floor_px: Pixels = 26.0
    """The radius of the lowest row's lower edge."""
    sky_px: Pixels = 58.0
    """The radius of the top row's upper edge."""
    ahead_deg: Annotated[float, Meta(ge=-360, le=360)] = 0.0
    """Where straight ahead is in the image, clockwise from its top."""
    mirrored: bool = True

    def __post_init__(self) -> None:
        if abs(self.sky_px - self.floor_px) < 1:
            raise ValueError("floor_px and sky_px must be different radii")
        if not all(centre < side for centre, side in zip(self.centre_px, self.frame_px, strict=True)):
            raise ValueError(f"centre_px is outside a frame of {self.frame_px[0]} x {self.frame_px[1]}")


def unwrap(frame: Image, mirror: Mirror, rows: int = ROWS, columns: int = COLUMNS) -> Floats:
    """Return shape (rows, columns, 3). Where the ring leaves the frame, its edge is repeated."""
    places = _samples(mirror, rows, columns)
    return np.asarray(frame.reshape(-1, 3).take(places, axis=0).sum(axis=0, dtype=np.uint32) / len(places))


def paint(picture: Image, mirror: Mirror) -> Image:
    """The frame in which a camera would see this panorama."""
    colours = np.vstack([picture.reshape(-1, 3), np.full(3, _HOUSING, np.uint8)])
    return colours.take(_sources(mirror, *picture.shape[:2]), axis=0)


@lru_cache(maxsize=4)
def _samples(mirror: Mirror, rows: int, columns: int) -> Indices:
    """About one sample for each of the frame's pixels in a cell."""
    widest_px = math.tau * max(mirror.sky_px, mirror.floor_px) / columns
    across, down = (math.ceil(px) + 1 for px in (widest_px, abs(mirror.sky_px - mirror.floor_px) / rows))
    turns = (np.arange(columns * across) + 0.5) / (columns * across) - 0.5
    angle = math.radians(mirror.ahead_deg) + math.tau * turns * (-1 if mirror.mirrored else 1)
    depth = (np.arange(rows * down)[:, None] + 0.5) / (rows * down)
    radius_px = mirror.sky_px + depth * (mirror.floor_px - mirror.sky_px)
    (width, height), (centre_x, centre_y) = mirror.frame_px, mirror.centre_px
    x = np.clip(centre_x + radius_px * np.sin(angle), 0, width - 1).astype(np.int64)
    y = np.clip(centre_y - radius_px * np.cos(angle), 0, height - 1).astype(np.int64)
    places = (y * width + x).reshape(rows, down, columns, across)
    return np.asarray(places.transpose(1, 3, 0, 2).reshape(-1, rows, columns))


@lru_cache(maxsize=4)
def _sources(mirror: Mirror, rows: int, columns: int) -> Indices:
    y, x = np.indices(mirror.frame_px[::-1]) + 0.5
    right, up = x - mirror.centre_px[0], mirror.centre_px[1] - y
    turns = (np.arctan2(right, up) - math.radians(mirror.ahead_deg)) / math.tau
    column = np.floor((turns * (-1 if mirror.mirrored else 1) + 0.5) * columns) % columns
    depth = (np.hypot(right, up) - mirror.sky_px) / (mirror.floor_px - mirror.sky_px)
    # The mirror reaches a little past the rows that are used.
    row = np.clip(np.floor(depth * rows), 0, rows - 1)
    return np.where(np.abs(depth - 0.5) < 0.6, row * columns + column, rows * columns).astype(np.int64)

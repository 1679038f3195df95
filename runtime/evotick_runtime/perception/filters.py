"""Decode the 120 bits of five Haar-like filters (Garvie et al., section 2.8)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats, Indices, Singles
from evotick_runtime.perception.retina import COLUMNS, ROWS
from evotick_runtime.wheeled import VISION_NAMES

FILTERS = len(VISION_NAMES)
FIELD_BITS = {"shape": 3, "x": 6, "y": 5, "height": 4, "channel": 1, "threshold": 5}
FILTER_BITS = FILTERS * sum(FIELD_BITS.values())
CHANNELS = ("grey", "red")
NOISE = 0.1
"""The top of the uniform noise in Eq. 2."""

SHAPES = (
    [[1, -1]],
    [[-1, 1]],
    [[1], [-1]],
    [[-1], [1]],
    [[-1, 1, -1]],
    [[1, -1, 1]],
    [[-1], [1], [-1]],
    [[1, -1], [-1, 1]],
)
"""Square sections, row by row: 1 is white and -1 black."""
EDGES = 4

_SIZES = np.array([np.shape(shape) for shape in SHAPES])
_SIGNS = np.array([np.pad(shape, [(0, EDGES - 1 - size) for size in np.shape(shape)]) for shape in SHAPES])
_FIELD_ENDS = np.cumsum(list(FIELD_BITS.values()))


class Filters(NamedTuple):
    """Filters as sums over an image that is integrated down its columns. The first axes are genomes and filters."""

    rows: Indices
    """The integral's rows above each edge of the sections."""
    row_weights: Singles
    """What those rows, and the ones below them, count for."""
    column_weights: Singles
    spans: Indices
    """The first and last column that counts. They may be beyond the seam."""
    offsets: Floats
    channels: Indices
    thresholds: Floats


def fields_of(bits: NDArray[Any]) -> Indices:
    """Return shape (genomes, filters, fields), from Gray code."""
    by_filter = bits.astype(np.int64).reshape(len(bits), FILTERS, -1)
    pieces = np.split(by_filter, _FIELD_ENDS[:-1], axis=2)
    return np.stack([(p.cumsum(axis=2) & 1) @ (1 << np.arange(p.shape[2])[::-1]) for p in pieces], axis=2)


def bits_of_fields(fields: Indices) -> NDArray[np.uint8]:
    """Undo `fields_of`, for one genome."""
    codes = fields ^ (fields >> 1)
    pieces = [codes[:, [n]] >> np.arange(size)[::-1] & 1 for n, size in enumerate(FIELD_BITS.values())]
    return np.concatenate(pieces, axis=1).astype(np.uint8).ravel()


def _grid(fields: Indices) -> tuple[Floats, Floats]:
    """The sections' edges, in columns and in rows."""
    shape, x, y, height = (fields[..., field, None] for field in range(4))
    down, across = _SIZES[shape, 0], _SIZES[shape, 1]
    side, steps = (1 + height * (ROWS - 1) / 15) / down, np.arange(EDGES)
    return x + side * (steps - across / 2), np.clip(y * ROWS / 31 + side * (steps - down / 2), 0, ROWS)


def decode_filters(bits: NDArray[Any]) -> Filters:
    """Every shape is a pattern down times a pattern across."""
    fields = fields_of(bits)
    columns, edges = _grid(fields)
    laps, rest = np.divmod(columns[..., None], COLUMNS)
    in_column = np.diff(laps + np.clip(rest - np.arange(COLUMNS), 0, 1), axis=2)
    signs = _SIGNS[fields[..., 0]]
    areas = signs * np.diff(edges)[..., None] * np.diff(columns)[:, :, None]
    area, black = np.abs(areas).sum(axis=(2, 3)), np.maximum(-areas, 0).sum(axis=(2, 3))
    down, across = signs[..., 0], signs[..., 0, :] * signs[..., 0, :1]
    rows = np.minimum(edges.astype(np.int64), ROWS - 1)
    edge_weights = -np.diff(down, prepend=0, append=0) / (255 * area[..., None])
    row_weights = edge_weights[..., None] * np.stack([1 - (edges - rows), edges - rows], axis=-1)
    column_weights = (across[..., None] * in_column).sum(axis=2)
    right = np.take_along_axis(columns, _SIZES[fields[..., :1], 1], axis=2)[..., 0]
    spans = np.stack([np.floor(columns[..., 0]), np.ceil(right) - 1], axis=-1).astype(np.int64)
    weights = row_weights.astype(np.float32), column_weights.astype(np.float32)
    return Filters(rows, *weights, spans, black / area, fields[..., 4].copy(), fields[..., 5] / 100)


def drawing(bits: NDArray[Any]) -> list[dict[str, Any]]:
    """One genome's filters for viewers. A section is left, top, right, bottom and sign, in shares of the view."""
    (fields,) = fields_of(bits[None])
    return [
        {
            "channel": CHANNELS[own[4]],
            "threshold": int(own[5]) / 100,
            "sections": [
                [x[across] / COLUMNS, y[down] / ROWS, x[across + 1] / COLUMNS, y[down + 1] / ROWS, int(sign)]
                for (down, across), sign in np.ndenumerate(SHAPES[own[0]])
            ],
        }
        for own, x, y in zip(fields, *(edges.tolist() for edges in _grid(fields)), strict=True)
    ]

"""From images at known places to a room's grid of views."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from evotick_evolution.sim_to_real.surveys.image_index import Photo
from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.errors import InputError
from evotick_runtime.perception.mirror import Mirror, unwrap
from evotick_runtime.perception.retina import COLUMNS, ROWS, Image
from evotick_sims.arena import MAX_SIDE_CM
from evotick_sims.sensors.panorama.room import VIEW_SHAPE, Room

MAX_PIXELS = 4096 * 4096
MAX_SAMPLES = 16
PANORAMA_SHAPE = 2.5
"""An image at least this many times as wide as it is high is already unwrapped."""
_SAME_PLACE_CM = 0.5
_FINE = 8


def read_image(path: Path) -> Image:
    try:
        with Pillow.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # Converting would clip these.
                upright = Pillow.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return np.asarray(upright.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the image {path} ({cause}); take it again") from None


def panorama_of(image: Image, mirror: Mirror | None, rows: int, columns: int) -> Floats:
    if mirror is not None:
        return unwrap(image, mirror, rows, columns)
    return np.asarray(Pillow.fromarray(image).resize((columns, rows), Pillow.Resampling.BOX), np.float64)


def build_room(photos: Sequence[Photo], mirror: Mirror | None) -> Room:
    (columns, first_x, step_x), (rows, first_y, step_y) = (_axis(photos, name) for name in ("x_cm", "y_cm"))
    by_place = defaultdict(list)
    for photo, column, row in zip(photos, columns.tolist(), rows.tolist(), strict=True):
        by_place[column, row].append(photo)
    shape = (int(columns.max()) + 1, int(rows.max()) + 1)
    if gap := next(((x, y) for x in range(shape[0]) for y in range(shape[1]) if (x, y) not in by_place), None):
        nearest = min(by_place, key=lambda place: abs(place[0] - gap[0]) + abs(place[1] - gap[1]))
        raise InputError(
            f"there is no image for the grid point ({first_x + gap[0] * step_x:g}, {first_y + gap[1] * step_y:g}) cm, "
            f"next to {by_place[nearest][0].file}; a survey needs a whole rectangle of points, and a route is not one"
        )
    fullest = max(by_place.values(), key=len)
    if len(fullest) > MAX_SAMPLES:
        raise InputError(f"more than {MAX_SAMPLES} images are from the same place as {fullest[0].file}")
    views, size = np.empty((*shape, len(fullest), *VIEW_SHAPE), np.uint8), read_image(photos[0].file).shape
    for place, own in by_place.items():
        views[place] = np.resize([_view(photo, mirror, size, photos[0].file) for photo in own], views.shape[2:])
    return Room(views, first_x, first_y, step_x, step_y)


def _axis(photos: Sequence[Photo], name: str) -> tuple[Indices, float, float]:
    """Each shot's place along one axis of the grid, and that axis's start and step."""
    places_cm = np.array([getattr(photo, name) for photo in photos])
    if np.abs(places_cm).max() > MAX_SIDE_CM:
        raise InputError(f"{photos[np.abs(places_cm).argmax()].file} is more than {MAX_SIDE_CM} cm from the origin")
    gaps_cm = np.diff(np.sort(places_cm))
    gaps_cm, first_cm = np.sort(gaps_cm[gaps_cm > _SAME_PLACE_CM]), float(places_cm.min())
    if not len(gaps_cm):
        return np.zeros(len(photos), np.int64), first_cm, 1.0
    step_cm = float(np.ptp(places_cm) / max(round(np.ptp(places_cm) / gaps_cm[(len(gaps_cm) - 1) // 2]), 1))
    steps = (places_cm - first_cm) / step_cm
    if (errors := np.abs(steps - np.rint(steps))).max() > 0.25:
        raise InputError(
            f"{photos[errors.argmax()].file} is not on the grid of {step_cm:g} cm that the other images suggest; "
            "a survey needs evenly spaced points, and a route is not that"
        )
    return np.rint(steps).astype(np.int64), first_cm, step_cm


def _view(photo: Photo, mirror: Mirror | None, size: tuple[int, ...], first: Path) -> Image:
    image = read_image(photo.file)
    if image.shape != size:
        raise InputError(
            f"{photo.file} is {image.shape[1]} x {image.shape[0]}, and {first} is {size[1]} x {size[0]}; "
            "all the images must have one size"
        )
    fine = panorama_of(image, mirror, ROWS, _FINE * COLUMNS)
    along_x = np.roll(fine, -round(photo.heading_deg % 360 / 360 * fine.shape[1]), axis=1)
    planes = np.rint(along_x.reshape(ROWS, COLUMNS, _FINE, 3).mean(axis=2)).astype(np.uint8).transpose(2, 0, 1)
    return np.asarray(planes.take(range(VIEW_SHAPE[2]), axis=2, mode="wrap"))

"""`survey`: build a sampled visual world."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomli_w
from PIL import Image as Pillow

from evotick.commands.results import Result
from evotick_evolution.config import Overrides, checked, override_pairs
from evotick_evolution.sim_to_real.surveys.capture import film
from evotick_evolution.sim_to_real.surveys.grid import PANORAMA_SHAPE, build_room, panorama_of, read_image
from evotick_evolution.sim_to_real.surveys.image_index import Photo, photos_in
from evotick_evolution.sim_to_real.surveys.mirror_detection import find_mirror
from evotick_evolution.sim_to_real.surveys.sussex import described_mirror
from evotick_runtime.errors import InputError
from evotick_runtime.files import visible_entries
from evotick_runtime.output import atomic_file, claim_folder, write_atomically
from evotick_runtime.perception.mirror import Mirror
from evotick_sims.sensors.panorama.sampled import save_room

_SAMPLES = 6
_SETTLE_S = 1.0


@dataclass(frozen=True)
class Surveyed(Result):
    images: int
    grid: tuple[int, ...]
    """How many points along x and along y."""
    step_cm: tuple[float, float]
    mirror: dict[str, Any] | None
    """None if the images were already unwrapped."""
    preview: Path
    experiment: Path


def ask_on_terminal(instruction: str) -> None:
    print(f"{instruction}, then press Enter", file=sys.stderr, flush=True)
    if not sys.stdin.readline():
        raise InputError("the input ended before the survey did; the same command continues it")


def survey(
    source: str | Path,
    *,
    out: str | Path,
    mirror: Overrides = (),
    size_cm: tuple[float, float] | None = None,
    step_cm: float = 5.0,
    ask: Callable[[str], object] = ask_on_terminal,
) -> Surveyed:
    """`source` is a folder of images, a table of them, a Sussex database, or a camera's URL.

    With a camera, `ask` is called for each place in a room of `size_cm`, and the same call continues.
    `mirror` holds any of the mirror's settings, in place of those that are found.
    """
    out, given, is_live = (Path(out), dict(override_pairs(mirror)), "://" in str(source))
    if is_live != (size_cm is not None):
        raise InputError("give the room's size when the source is a camera, and only then")
    frames = out / "frames"
    is_unfinished = is_live and frames.is_dir() and visible_entries(out) == [frames]
    with claim_folder(out, frames.name if is_unfinished else None):
        if size_cm:
            frames.mkdir(exist_ok=True)
            film(str(source), frames, size_cm, step_cm, _SETTLE_S, ask)
        return _build(photos_in(frames if is_live else Path(source)), given, out)


def _build(photos: Sequence[Photo], given: dict[str, Any], out: Path) -> Surveyed:
    samples = photos[:: -(-len(photos) // _SAMPLES)]
    found = _mirror_for(samples, given)
    room, description = build_room(photos, found), msgspec.to_builtins(found)
    result = Surveyed(
        len(photos), room.views.shape[:2], room[3:5], description, out / "preview.png", out / "homing.toml"
    )
    save_room(out, room)
    strips = [
        np.pad(panorama_of(read_image(photo.file), found, 96, 768), ((0, 4), (0, 0), (0, 0))) for photo in samples
    ]
    with atomic_file(result.preview) as file:
        Pillow.fromarray(np.vstack(strips).astype(np.uint8)).save(file, "PNG")
    camera = {"survey": "."} | ({"mirror": description} if found else {})
    write_atomically(result.experiment, tomli_w.dumps({"task": "homing", "camera": camera}).encode())
    return result


def _mirror_for(samples: Sequence[Photo], given: dict[str, Any]) -> Mirror | None:
    images = [read_image(photo.file) for photo in samples]
    height, width = images[0].shape[:2]
    found = described_mirror(samples[0].file.parent, (width, height))
    if found is None and width >= PANORAMA_SHAPE * height:
        if given:
            raise InputError(f"{samples[0].file} is already unwrapped; leave the mirror's settings out")
        return None
    if min(width, height) < 16:
        raise InputError(f"{samples[0].file} is too small to hold a mirror")
    found = found or find_mirror([image for image in images if image.shape == images[0].shape])
    return checked(msgspec.to_builtins(found) | given | {"frame_px": (width, height)}, Mirror, "mirror")

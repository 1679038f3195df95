"""The mirror that a Sussex image database describes."""

from pathlib import Path
from typing import Annotated

import msgspec
import yaml
from msgspec import Meta, Struct

from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text
from evotick_runtime.perception.mirror import Mirror

METADATA = "database_metadata.yaml"
MAX_FILE_BYTES = 16 * 2**10

Fraction = Annotated[float, Meta(ge=0, le=2)]


class _Unwrapper(Struct, rename="camel"):
    centre: tuple[Fraction, Fraction]
    inner: Fraction
    outer: Fraction
    offset_degrees: float = 0.0
    flip: int = 0


class _Metadata(Struct, rename="camel"):
    needs_unwrapping: int = 0
    unwrapper: _Unwrapper | None = None


def described_mirror(folder: Path, frame_px: tuple[int, int]) -> Mirror | None:
    if not (path := folder / METADATA).exists():
        return None
    text = read_text(path, MAX_FILE_BYTES).replace("%YAML:1.0", "")  # OpenCV's own first line.
    try:
        # This loader takes OpenCV's tags, and builds only text, lists and maps.
        metadata = msgspec.convert(yaml.load(text, yaml.BaseLoader)["metadata"], _Metadata, strict=False)
        if not (metadata.needs_unwrapping and (given := metadata.unwrapper)):
            return None
        width, height = frame_px
        sky_px, floor_px = (given.outer, given.inner) if given.flip else (given.inner, given.outer)
        centre_px = (given.centre[0] * width, given.centre[1] * height)
        return Mirror(frame_px, centre_px, floor_px * height, sky_px * height, given.offset_degrees % 360, False)
    except (yaml.YAMLError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a database's metadata: {' '.join(str(error).split())}") from None

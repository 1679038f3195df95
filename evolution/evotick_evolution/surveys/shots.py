"""Where each image of a survey was taken: from its name, from a table, or from a Sussex image database."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text, visible_entries

MAX_SHOTS, MAX_TABLE_BYTES = 50_000, 8 * 2**20
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
HEADINGS_DEG = {"e": 0.0, "n": 90.0, "w": 180.0, "s": 270.0}
SUSSEX_TABLE = "database_entries.csv"

_NAME = re.compile(r"(-?\d+(?:\.\d+)?)_(-?\d+(?:\.\d+)?)(?:_([nsew]))?", re.IGNORECASE | re.ASCII)
_OWN_COLUMNS = ("file", "x_cm", "y_cm", "heading_deg")
_SUSSEX_COLUMNS = ("filename", "x [mm]", "y [mm]", "heading [degrees]")


class Shot(NamedTuple):
    file: Path
    x_cm: float
    y_cm: float
    heading_deg: float
    """Anticlockwise from the x axis."""


def shots_in(source: Path) -> list[Shot]:
    """`source` is a table, or a folder with one table or none."""
    entries = visible_entries(source) if not source.is_file() else [source]
    tables = [entry for entry in entries if entry.suffix.lower() == ".csv" or entry == source]
    if len(tables) > 1:
        raise InputError(f"{source} holds {len(tables)} tables; name the one to use in place of the folder")
    images = (entry for entry in entries if entry.suffix.lower() in IMAGE_SUFFIXES)
    shots = list(_listed(tables[0]) if tables else map(_named, images))
    if not 1 <= len(shots) <= MAX_SHOTS:
        raise InputError(f"a survey takes from 1 to {MAX_SHOTS} images, and {source} has {len(shots)}")
    return shots


def name_for(x_cm: float, y_cm: float, facing: str) -> str:
    return f"{x_cm:g}_{y_cm:g}_{facing}.jpg"


def _named(file: Path) -> Shot:
    if not (found := _NAME.fullmatch(file.stem)):
        raise InputError(
            f"{file} does not say where it was taken; name it like 10_25_n.jpg, for x and y in cm and the "
            f"way it faces, or list the images in a CSV file with the columns {', '.join(_OWN_COLUMNS)}"
        )
    return Shot(file, float(found[1]), float(found[2]), HEADINGS_DEG[(found[3] or "n").lower()])


def _listed(table: Path) -> Iterator[Shot]:
    text = read_text(table, MAX_TABLE_BYTES)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = ([cell.strip() for cell in row] for row in reader if "".join(row).strip())
    try:
        header = [name.lower() for name in next(rows, [])]
        columns = _SUSSEX_COLUMNS if "x [mm]" in header else _OWN_COLUMNS
        if any(header.count(name) != 1 for name in columns):
            raise ValueError(f"the header must name each of {', '.join(columns)} once")
        for row in rows:
            if len(row) < len(header) or any(row[len(header) :]):
                raise ValueError(f"it has {len(row)} cells, and the header has {len(header)}")
            yield _shot(table.parent, dict(zip(header, row, strict=False)), columns, delimiter != ",")
    except (ValueError, csv.Error) as error:
        raise InputError(f"{table}, line {reader.line_num}: {error}") from None


def _shot(folder: Path, cells: Mapping[str, str], columns: tuple[str, ...], decimal_commas: bool) -> Shot:
    numbers = []
    for name in columns[1:]:
        text = cells[name].replace(",", ".") if decimal_commas else cells[name]
        if not (re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) and math.isfinite(float(text))):
            raise ValueError(f"{name} is {cells[name]!r:.40}, which is not a number")
        numbers.append(float(text))
    file, (x, y, heading) = folder / cells[columns[0]].replace("\\", "/"), numbers
    # Sussex headings run clockwise from the y axis.
    return Shot(file, x / 10, y / 10, 90 - heading) if columns == _SUSSEX_COLUMNS else Shot(file, x, y, heading)

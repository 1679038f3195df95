"""Where each image of a survey was taken: from its name, from a table, or from a Sussex image database."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evotick_runtime.errors import InputError
from evotick_runtime.files import read_text, visible_entries

MAX_SHOTS, MAX_TABLE_BYTES = 50_000, 8 * 2**20
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
HEADINGS_DEG = {"e": 0.0, "n": 90.0, "w": 180.0, "s": 270.0}

_NAME = re.compile(r"(-?\d+(?:\.\d+)?)_(-?\d+(?:\.\d+)?)(?:_([nsew]))?", re.IGNORECASE | re.ASCII)
_OWN_COLUMNS = ("file", "x_cm", "y_cm", "heading_deg")
_SUSSEX_COLUMNS = ("filename", "x_mm", "y_mm", "heading_degrees")
_HEADER = re.compile(r"\bx[\W_]{0,3}[cm]m\b", re.IGNORECASE)


class Photo(NamedTuple):
    file: Path
    x_cm: float
    y_cm: float
    heading_deg: float
    """Anticlockwise from the x axis."""


def photos_in(source: Path) -> list[Photo]:
    """`source` is a table, or a folder with one table or none."""
    entries = visible_entries(source) if not source.is_file() else [source]
    tables = [entry for entry in entries if entry.suffix.lower() == ".csv" or entry == source]
    if len(tables) > 1:
        raise InputError(f"{source} holds {len(tables)} tables; name the one to use in place of the folder")
    images = (entry for entry in entries if entry.suffix.lower() in IMAGE_SUFFIXES)
    photos = list(islice(_listed(tables[0]) if tables else map(_named, images), MAX_SHOTS + 1))
    if not 1 <= len(photos) <= MAX_SHOTS:
        raise InputError(
            f"a survey takes from 1 to {MAX_SHOTS} images, and {source} has {'more' if photos else 'none'}"
        )
    return photos


def name_for(x_cm: float, y_cm: float, facing: str) -> str:
    return f"{x_cm:g}_{y_cm:g}_{facing}.jpg"


def _named(file: Path) -> Photo:
    if not (found := _NAME.fullmatch(file.stem)):
        raise InputError(
            f"{file} does not say where it was taken; name it like 10_25_n.jpg, for x and y in cm and the "
            f"way it faces, or list the images in a CSV file with the columns {', '.join(_OWN_COLUMNS)}"
        )
    return Photo(file, float(found[1]), float(found[2]), HEADINGS_DEG[(found[3] or "n").lower()])


def _listed(table: Path) -> Iterator[Photo]:
    lines = read_text(table, MAX_TABLE_BYTES).splitlines(keepends=True)
    top = next((number for number, line in enumerate(lines) if _HEADER.search(line)), None)
    if top is None:
        raise InputError(f"{table} has no header; start it with {','.join(_OWN_COLUMNS)}")
    delimiter = max(",;\t", key=lines[top].count)
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = ([cell.strip() for cell in row] for row in reader if "".join(row).strip())
    try:
        header = ["_".join(re.findall("[a-z]+", name.lower())) for name in next(rows)]
        columns = _SUSSEX_COLUMNS if "x_mm" in header else _OWN_COLUMNS
        if any(header.count(name) != 1 for name in columns):
            raise ValueError(f"the header must name each of {', '.join(columns)} once")
        for row in rows:
            if len(row) < len(header) or any(row[len(header) :]):
                raise ValueError(f"it has {len(row)} cells, and the header has {len(header)}")
            yield _shot(table.parent, dict(zip(header, row, strict=False)), columns, delimiter != ",")
    except (ValueError, csv.Error) as error:
        raise InputError(f"{table}, line {top + reader.line_num}: {error}") from None


def _shot(folder: Path, cells: Mapping[str, str], columns: tuple[str, ...], decimal_commas: bool) -> Photo:
    x, y, heading = (_number(name, cells[name], decimal_commas) for name in columns[1:])
    file = folder / cells[columns[0]].replace("\\", "/")
    if file.suffix.lower() not in IMAGE_SUFFIXES:
        raise ValueError(f"{cells[columns[0]]!r:.60} is not the name of an image")
    # Sussex headings run clockwise from the y axis.
    return Photo(file, x / 10, y / 10, 90 - heading) if columns == _SUSSEX_COLUMNS else Photo(file, x, y, heading)


def _number(name: str, cell: str, decimal_commas: bool) -> float:
    text = cell.replace("\N{MINUS SIGN}", "-")
    if decimal_commas and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError(f"{name} is {cell}, which may be thousands; leave the separator out, or add a decimal place")
    text = text.replace(",", ".") if decimal_commas else text
    if not (re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) and math.isfinite(float(text))):
        raise ValueError(f"{name} is {cell!r:.40}, which is not a number")
    return float(text)

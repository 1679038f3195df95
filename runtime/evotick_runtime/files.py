"""Read users' files within limits, and write ours whole or not at all."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from evotick_runtime.errors import InputError


def read_limited(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes / 2**20:g} MiB for such a file")
    return content


def read_text(path: Path, limit_bytes: int) -> str:
    try:
        return read_limited(path, limit_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def check_version(found: object, supported: int, source: object) -> None:
    if found != supported:
        raise InputError(
            f"{source} has format version {found!r}, and this evotick reads version {supported}; "
            "if a newer evotick wrote it, upgrade"
        )


def visible_entries(folder: Path) -> list[Path]:
    """In order, without what operating systems and archivers leave behind."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None


def write_table(path: Path, rows: Sequence[Mapping[str, object]], first_columns: Sequence[str] = ()) -> None:
    """A CSV file with a column for every key that any row has."""
    text = io.StringIO()
    table = csv.DictWriter(text, dict.fromkeys(chain(first_columns, *rows)), lineterminator="\n")
    table.writeheader()
    table.writerows(
        {key: as_text(cell) if isinstance(cell, str) else cell for key, cell in row.items()} for row in rows
    )
    write_atomically(path, text.getvalue().encode())


def as_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def create_new(path: Path) -> BinaryIO:
    """An output file that never replaces what is already there."""
    try:
        return path.open("xb")
    except FileExistsError:
        raise InputError(f"{path} exists and is never overwritten; choose another name or remove it") from None
    except OSError as error:
        raise InputError(f"cannot create {path}: {error.strerror}. Choose a folder you can write to") from None


def unused_path(stem: Path) -> Path:
    return next(path for number in count(1) if not (path := Path(f"{stem}-{number}")).exists())


def new_folder(path: Path) -> Path:
    """An output folder with nothing in it to overwrite."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the folder {path}: {error.strerror}") from None
    if visible_entries(path):
        raise InputError(f"{path} is not empty; choose a new folder")
    return path

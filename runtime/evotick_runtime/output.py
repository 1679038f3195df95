"""The one way that files are written: whole or not at all, by one writer, and never over a user's own."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from evotick_runtime.errors import InputError
from evotick_runtime.files import visible_entries


class WriteError(InputError):
    """The operating system refused: the disk is full, say, or the folder is not ours."""


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete. Claim the path or its folder first."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with _explaining(f"cannot write {path}"):
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


@contextmanager
def claim_file(path: Path, *, may_exist: bool = False) -> Iterator[Path]:
    """Keep other writers from a file. Claim it before the work begins, so that a refusal costs nothing."""
    if not path.parent.is_dir():
        raise InputError(f"cannot create {path}, as its folder does not exist; choose another name")
    with _locked(path.parent / f".{path.name}.lock", path):
        if not may_exist and os.path.lexists(path):
            raise _exists(path)
        yield path


@contextmanager
def claim_folder(path: Path, resumable_with: str | None = None) -> Iterator[Path]:
    """Keep other writers from a folder, which must be empty or hold the entry that it can be resumed with."""
    make_folder(path)
    with _locked(path / ".lock", path):
        if visible_entries(path) and not (resumable_with and (path / resumable_with).exists()):
            resumes = " and holds nothing to resume" * bool(resumable_with)
            raise InputError(f"{path} is not empty{resumes}; choose a new folder")
        yield path


def make_folder(path: Path) -> None:
    with _explaining(f"cannot use {path} as a folder for results"):
        path.mkdir(parents=True, exist_ok=True)


def create_journal(path: Path) -> BinaryIO:
    """A new file that is of use even if it is cut short, and so is written in place."""
    with _explaining(f"cannot create {path}"):
        try:
            return path.open("xb")
        except FileExistsError:
            raise _exists(path) from None


def new_numbered_folder(stem: Path) -> Path:
    """Create `stem-1`, or the first of its successors that no other process has."""
    make_folder(stem.parent)
    with _explaining(f"cannot create a folder in {stem.parent}"):
        for number in count(1):
            with suppress(FileExistsError):
                (path := Path(f"{stem}-{number}")).mkdir()
                break
    return path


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


@contextmanager
def _locked(lock_file: Path, path: Path) -> Iterator[None]:
    import filelock  # Slow to import, and a live run must start quickly.

    lock = filelock.FileLock(lock_file, blocking=False)
    with _explaining(f"cannot write {path}"):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another evotick is writing to {path}; wait, or choose another name") from None
    try:
        yield
    finally:
        with suppress(OSError):
            lock_file.unlink()  # While it is held. A waiting process notices that its file has gone.
        lock.release()


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(f"{failure}: {error.strerror}") from None


def _exists(path: Path) -> InputError:
    return InputError(f"{path} exists and is never overwritten; choose another name or remove it")

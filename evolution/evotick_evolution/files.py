"""Read users' files within limits, and write ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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

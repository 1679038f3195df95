"""Output files, which never replace what is already there."""

from pathlib import Path
from typing import BinaryIO

from evotick_runtime.errors import InputError


def create_new(path: Path) -> BinaryIO:
    try:
        return path.open("xb")
    except FileExistsError:
        raise InputError(
            f"{path} exists and is never overwritten; choose another name or remove it"
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot create {path}: {error.strerror}. Choose a folder you can write to"
        ) from None

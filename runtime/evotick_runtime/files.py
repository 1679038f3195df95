"""Read users' files within limits."""

from pathlib import Path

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

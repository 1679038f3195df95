"""What the API's calls return."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evotick_runtime.output import new_numbered_folder


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data: what the command prints for `--json`."""
        return {name: str(value) if isinstance(value, Path) else value for name, value in asdict(self).items()}


def new_folder_beside(champion: object, name: str) -> Path:
    """A numbered one in a champion's run folder; or here, for a champion that has no file."""
    beside = Path(champion) if isinstance(champion, str | Path) else Path()
    return new_numbered_folder((beside if beside.is_dir() else beside.parent) / name)

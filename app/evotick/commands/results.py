"""What the API's calls return."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data: what the command prints for `--json`."""
        return {name: str(value) if isinstance(value, Path) else value for name, value in asdict(self).items()}

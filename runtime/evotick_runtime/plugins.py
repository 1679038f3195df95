"""What other installed packages add, through entry points."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from evotick_runtime.errors import InputError

_installed = cache(entry_points)  # Each search of the installed packages takes tens of milliseconds.


@cache
def plugins(group: str) -> dict[str, Any]:
    """Load `evotick.<group>`, by name. Never call it during an import: a plug-in may import any of our modules."""
    loaded = {}
    for entry in _installed().select(group=f"evotick.{group}"):
        try:
            loaded[entry.name] = entry.load()
        except Exception as error:
            raise InputError(f"the plug-in {entry.value} failed to load: {error!r}; mend or uninstall it") from error
    return loaded

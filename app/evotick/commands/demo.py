"""`demo`: the whole product in one call."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evotick.commands.evolve import Evolved, evolve
from evotick.commands.run import run
from evotick_runtime.output import new_numbered_folder
from evotick_runtime.summary import Summary

_LIVE_S = 3.0


@dataclass(frozen=True)
class Demonstrated:
    evolve: Evolved
    run: Summary

    def to_dict(self) -> dict[str, Any]:
        return {"evolve": self.evolve.to_dict(), "run": self.run.to_dict()}


def demo(*, out: str | Path | None = None, seed: int | None = None) -> Demonstrated:
    """Evolve an avoider from random genomes, then run it for a few seconds on the emulators."""
    evolved = evolve("avoid", out=out or new_numbered_folder(Path("runs", "demo")), seed=seed)
    return Demonstrated(evolved, run(evolved.champion, seconds=_LIVE_S))

"""`demo`: the whole product in one call."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from evotick.evolving import Evolved, evolve
from evotick.live import run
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
    unused = (path for number in count(1) if not (path := Path("runs", f"demo-{number}")).exists())
    evolved = evolve("avoid", out=out or next(unused), seed=seed)
    return Demonstrated(evolved, run(evolved.champion, seconds=_LIVE_S))

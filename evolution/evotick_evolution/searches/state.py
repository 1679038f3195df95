"""What a run remembers between generations, and the trials that each generation meets."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.searches.nes import Tuning
from evotick_sims.trials import Trial

_TRIALS_PER_EVALUATION = 6


class StreamId(IntEnum):
    """Keeps the random streams of one seed apart."""

    BREEDING = 0
    TRAINING = 1
    VALIDATION = 2
    TEST = 3
    EVALUATION = 4
    TRANSFER = 5
    RACING = 6
    PROBING = 7
    LIVE_RATE = 8


class Generation(NamedTuple):
    generation: int
    evaluations: int
    stage: str
    best: float | None
    mean: float | None
    invalid: int
    """Genomes whose score was not a finite number."""
    traits: dict[str, int | float | None]

    def row(self) -> dict[str, Any]:
        return dict(zip(self._fields[:-1], self, strict=False)) | self.traits


@dataclass(frozen=True)
class Progress:
    ranked: Genomes | None = None
    generation: int = 0
    evaluations: float = 0.0
    hard_trials: Sequence[Trial] = ()
    rejected: Genome | None = None
    champion: Genome | None = None
    """The latest genome to pass validation."""
    rivals: Genomes | None = None
    """A co-evolution's other population, ranked."""
    hall: Sequence[tuple[Genome, Genome]] = ()
    """The best of each population in each generation."""
    tuning: Tuning | None = None
    """Of the dials of the first of `ranked`."""
    abandoned: Sequence[tuple[int, Genome]] = ()
    """The generation and the genome at which each earlier attempt was given up."""


def fresh_trials(seed: int, stream_id: StreamId, generation: int, count: int) -> list[Trial]:
    return [Trial((seed, int(stream_id), generation, index)) for index in range(count)]


def evaluations_in(trials: int) -> float:
    return max(trials / _TRIALS_PER_EVALUATION, 1.0)

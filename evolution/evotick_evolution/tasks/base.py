"""What makes a task."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evotick_evolution.scores import Scores
from evotick_evolution.trajectory import FitnessFunction
from evotick_runtime.arrays import Floats


@dataclass(frozen=True)
class WarmUp:
    """A score with no robot: how a controller answers a few steady patterns of senses."""

    patterns: Floats
    """One pattern in each row."""
    score: Callable[[Floats], Floats]
    """Takes the commands, shape (genomes, patterns, commands), and scores each genome."""


@dataclass(frozen=True)
class Task:
    settings_file: Path
    fitness: FitnessFunction
    warm_up: WarmUp | None = None
    shaped: Callable[[Scores], Floats] | None = None
    """A score for each trial that is better to climb than the fitness. It is never reported."""

"""The scores of a live run, between one change and the next."""

from collections.abc import Sequence
from typing import NamedTuple


class Period(NamedTuple):
    """The time between two changes."""

    seconds: float
    fitness: float | None
    """The task's own. None on a named robot, whose place is not known."""
    score: float
    """The driving score."""


def merged(parts: Sequence[Period]) -> Period:
    """Their means by time."""
    seconds = sum(each.seconds for each in parts)
    fitness = sum(each.seconds * (each.fitness or 0.0) for each in parts) / seconds
    score = sum(each.seconds * each.score for each in parts) / seconds
    return Period(round(seconds, 6), None if parts[0].fitness is None else fitness, score)


class Periods:
    """Takes a period in pieces, so that no run need be kept whole."""

    def __init__(self) -> None:
        self.ended: list[Period] = []
        self._open: list[Period] = []

    def add(self, piece: Period) -> None:
        self._open = [merged([*self._open, piece])]

    def end(self) -> None:
        self.ended, self._open = self.ended + self._open, []

"""Take a champion's circuit down to what it needs (Garvie et al., supplement 4)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evotick_evolution.analysis.responses import responses_v, stimuli_for
from evotick_evolution.evaluation.backends import Backend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.evaluation.summary import summary_of
from evotick_evolution.kinds.base import Genome
from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.runs.champion import Champion
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.chip import CONFIG_BITS
from evotick_sims.chip.genome import (
    CELL_BITS,
    CELL_COUNT,
    CELL_POLARITY,
    GND,
    OPEN,
    VDD,
    Circuit,
    decode,
    set_length,
    set_terminals,
    set_width,
)
from evotick_sims.chip.pruning import live_part

_HARMLESS_V2 = (1e-5, 1e-3)
"""Mean squared errors below which a change is made without asking the robot."""
_SHORTLIST, _PATIENCE = 4, 5
_SCREENING_SETS = 2
_CLAMPED_SIZES_UM = ((1, 8), (2, 8), (4, 8), (8, 8), (8, 4), (8, 2), (15, 1))
_MARGIN = 0.015


class Census(NamedTuple):
    transistors: int
    """Live ones, clamped or not."""
    clamped: int
    """Those whose gate is on a rail, and so only resistors."""
    switches: int


def live_circuit(kind: Fpta, genome: Genome) -> Circuit:
    bits, wiring = kind.placed(genome[:CONFIG_BITS])
    return live_part(decode(bits), wiring.output_pins)[0]


def census(circuit: Circuit) -> Census:
    return Census(len(circuit.cells), int((circuit.terminals[:, 0] >= GND).sum()), len(circuit.switches))


class Reduction:
    """Voltages rank the possible changes, and the robot's fitness decides."""

    def __init__(self, champion: Champion, task: Task, backend: Backend, keep: float) -> None:
        experiment = self._experiment = champion.experiment
        assert isinstance(experiment.controller, Fpta)
        self._kind, self._original, self._keep = experiment.controller, champion.genome, keep
        self._score = Evaluator(experiment, task, backend)
        self._respond = partial(responses_v, self._score, stimuli_for(champion, backend))
        self._wanted_v = self._respond([champion.genome])

    def stages(self) -> dict[str, Genome]:
        """The genome after cells are removed, and after transistors are then clamped or removed."""
        trail = [self._original]
        for limit_v2 in _HARMLESS_V2:
            trail.append(self._swept(trail[-1], limit_v2))
        removed = len(trail) - 1
        trail += self._pruned(trail[-1])
        last = self._last_fit(trail)
        final = [trail[last], self._swept(trail[last], _HARMLESS_V2[0])]
        return {"cells removed": trail[min(last, removed)], "clamped": final[self._last_fit(final)]}

    def _swept(self, genome: Genome, limit_v2: float) -> Genome:
        """Clear each cell in turn, or else only its transistor, while the outputs stay as they were."""
        before_v = self._respond(genome[None])
        for cell in np.flatnonzero(_fields(genome).any(axis=1)).tolist():
            choices = [_cleared(genome, cell), _without_transistor(genome, cell)]
            live = census(self._live(genome))
            if census(self._live(choices[0])) == live:
                genome = choices[0]
                continue
            errors_v2 = np.square(self._respond(np.array(choices)) - before_v).mean(axis=(1, 2, 3))
            genome = next((each for each, e in zip(choices, errors_v2, strict=True) if e < limit_v2), genome)
        return genome

    def _pruned(self, genome: Genome) -> Iterator[Genome]:
        bar = self._bar(self._fitness([self._original], StreamId.TRAINING, _SCREENING_SETS)[0])
        errors_v2 = {key: min(self._errors_v2(each)) for key, each in self._changes(genome).items()}
        waiting, misses = sorted(errors_v2, key=errors_v2.__getitem__), 0
        while misses < _PATIENCE:
            changes = self._changes(genome)
            if not (waiting := [key for key in waiting if key in changes]):
                return
            keys, waiting = waiting[:_SHORTLIST], waiting[_SHORTLIST:]
            candidates = [changes[key][np.argmin(self._errors_v2(changes[key]))] for key in keys]
            fitness = np.nan_to_num(self._fitness(candidates, StreamId.TRAINING, _SCREENING_SETS), nan=-np.inf)
            misses = 0 if fitness.max() >= bar else misses + 1
            if not misses:
                yield (genome := candidates[fitness.argmax()])
                # The others that passed are tried again on the new circuit.
                waiting[:0] = [key for key, each in zip(keys, fitness, strict=True) if each >= bar]
                waiting.remove(keys[fitness.argmax()])

    def _changes(self, genome: Genome) -> dict[tuple[int, bool], list[Genome]]:
        """By cell and whether it is clamped. A clamped one may take any size."""
        circuit, changes = self._live(genome), {}
        for cell, (gate, *channel) in zip(circuit.cells.tolist(), circuit.terminals.tolist(), strict=True):
            changes[cell, False] = [_without_transistor(genome, cell)]
            if gate < GND:
                changes[cell, True] = [_clamped(genome, cell, channel, size) for size in (None, *_CLAMPED_SIZES_UM)]
        return changes

    def _last_fit(self, trail: Sequence[Genome]) -> int:
        """Screening has few trials, so go back until a genome holds up on many."""
        sets = self._experiment.success.sets // 2 + 1
        bar = self._bar(self._fitness([self._original], StreamId.TEST, sets)[0])
        fits = (n for n in range(len(trail) - 1, 0, -1) if self._fitness([trail[n]], StreamId.TEST, sets)[0] >= bar)
        return next(fits, 0)

    def _bar(self, fitness: float) -> float:
        return fitness - abs(fitness) * max(1 - self._keep - _MARGIN, 0)

    def _errors_v2(self, genomes: Sequence[Genome]) -> list[float]:
        return list(np.square(self._respond(np.array(genomes)) - self._wanted_v).mean(axis=(1, 2, 3)))

    def _fitness(self, genomes: Sequence[Genome], stream_id: StreamId, sets: int) -> Floats:
        settings = self._experiment.trial
        scores = self._score(np.array(genomes), fresh_trials(0, stream_id, 0, sets * settings.count))
        return np.array([summary_of(scores.of(index), settings).fitness for index in range(len(genomes))])

    def _live(self, genome: Genome) -> Circuit:
        return live_circuit(self._kind, genome)


def _fields(genome: Genome) -> Genome:
    return genome[: CELL_COUNT * CELL_BITS].reshape(CELL_COUNT, CELL_BITS)


def _cleared(genome: Genome, cell: int) -> Genome:
    _fields(genome := genome.copy())[cell] = 0
    return genome


def _without_transistor(genome: Genome, cell: int) -> Genome:
    set_terminals(_fields(genome := genome.copy()), cell, [OPEN] * 3)
    return genome


def _clamped(genome: Genome, cell: int, channel: Sequence[int], size_um: tuple[int, int] | None) -> Genome:
    fields = _fields(genome := genome.copy())
    set_terminals(fields, cell, [VDD if CELL_POLARITY[cell] > 0 else GND, *channel])
    if size_um:
        set_width(fields, cell, size_um[0])
        set_length(fields, cell, size_um[1])
    return genome

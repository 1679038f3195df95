"""A run's state as checksummed MessagePack."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.kinds.filters import StoredGenome
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import restored_experiment
from evotick_evolution.searches.nes import Tuning
from evotick_evolution.searches.state import Generation, Progress
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_limited
from evotick_sims.trials import Trial

VERSION = 1
MAX_FILE_BYTES = 2**30


@dataclass(frozen=True)
class Checkpoint:
    experiment: Experiment
    origin: str
    """Where the first generation came from, and what scored it."""
    progress: Progress
    history: list[Generation]
    fitness_sample: list[float]
    """The fitness function's scores for a fixed trajectory, to notice when it has been edited."""


class _Envelope(msgspec.Struct):
    version: int
    crc32: int = 0
    state: bytes = b""


class _State(msgspec.Struct):
    experiment: dict[str, Any]
    origin: str
    ranked: list[StoredGenome]
    generation: int
    evaluations: float
    hard_trials: list[Trial]
    rejected: StoredGenome | None
    champion: StoredGenome | None
    rivals: list[Any]
    hall: list[tuple[StoredGenome, Any]]
    history: list[Generation]
    fitness_sample: list[float]
    tuning: tuple[list[float], list[float], list[float], list[list[float]], int] | None = None
    abandoned: list[tuple[int, StoredGenome]] = []


def packed(checkpoint: Checkpoint) -> bytes:
    experiment, now = checkpoint.experiment, checkpoint.progress

    def stored(genome: Genome | None) -> StoredGenome | None:
        return None if genome is None else experiment.genotype.stored(genome)

    state = _State(
        experiment.table(),
        checkpoint.origin,
        [] if now.ranked is None else list(map(experiment.genotype.stored, now.ranked)),
        now.generation,
        now.evaluations,
        list(now.hard_trials),
        stored(now.rejected),
        stored(now.champion),
        [] if now.rivals is None else list(map(experiment.rival_kind.stored, now.rivals)),
        [(experiment.genotype.stored(own), experiment.rival_kind.stored(rival)) for own, rival in now.hall],
        checkpoint.history,
        checkpoint.fitness_sample,
        now.tuning and tuple(np.asarray(part).tolist() for part in now.tuning),
        [(generation, experiment.genotype.stored(genome)) for generation, genome in now.abandoned],
    )
    content = msgspec.msgpack.encode(state)
    return msgspec.msgpack.encode(_Envelope(VERSION, zlib.crc32(content), content))


def load_checkpoint(path: Path) -> Checkpoint:
    return unpacked(read_limited(path, MAX_FILE_BYTES), path)


def unpacked(content: bytes, source: object) -> Checkpoint:
    try:
        envelope = msgspec.msgpack.decode(content, type=_Envelope)
        check_version(envelope.version, VERSION, source)
        if zlib.crc32(envelope.state) != envelope.crc32:
            raise ValueError("its checksum is wrong")
        state = msgspec.msgpack.decode(envelope.state, type=_State)
        experiment = restored_experiment(state.experiment, source)
        progress = _progress(state, experiment)
    except InputError:
        raise
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{source} is damaged ({error}); restore it, or evolve into a new folder with the same seed"
        ) from None
    return Checkpoint(experiment, state.origin, progress, state.history, state.fitness_sample)


def _progress(state: _State, experiment: Experiment) -> Progress:
    def restored(stored: StoredGenome | None) -> Genome | None:
        return None if stored is None else experiment.genotype.restored(stored)

    def population(genomes: list[Genome]) -> Genomes | None:
        return np.array(genomes) if genomes else None

    return Progress(
        population([experiment.genotype.restored(genome) for genome in state.ranked]),
        state.generation,
        state.evaluations,
        state.hard_trials,
        restored(state.rejected),
        restored(state.champion),
        population([experiment.rival_kind.restored(genome) for genome in state.rivals]),
        [(experiment.genotype.restored(own), experiment.rival_kind.restored(rival)) for own, rival in state.hall],
        state.tuning and Tuning._make([*map(np.array, state.tuning[:-1]), state.tuning[-1]]),
        [(generation, experiment.genotype.restored(genome)) for generation, genome in state.abandoned],
    )

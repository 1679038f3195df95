"""A run's state as checksummed MessagePack."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from evotick_evolution.evolution import Generation, Progress
from evotick_evolution.experiment import Experiment, restored_experiment
from evotick_evolution.files import check_version, read_limited, write_atomically
from evotick_evolution.judging import Record
from evotick_evolution.kinds.base import Genome
from evotick_runtime.errors import InputError
from evotick_sims.trials import Trial

VERSION = 1
MAX_FILE_BYTES = 2**30

Stored = str | list[float]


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
    ranked: list[Stored]
    generation: int
    evaluations: float
    hard_trials: list[Trial]
    rejected: Stored | None
    champion: Stored | None
    record: Record | None
    history: list[Generation]
    fitness_sample: list[float]


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    kind = checkpoint.experiment.controller

    def stored(genome: Genome | None) -> Stored | None:
        return None if genome is None else kind.stored(genome)

    now = checkpoint.progress
    ranked = [] if now.ranked is None else [kind.stored(genome) for genome in now.ranked]
    state = _State(
        checkpoint.experiment.table(),
        checkpoint.origin,
        ranked,
        now.generation,
        now.evaluations,
        list(now.hard_trials),
        stored(now.rejected),
        stored(now.champion),
        now.record,
        checkpoint.history,
        checkpoint.fitness_sample,
    )
    packed = msgspec.msgpack.encode(state)
    write_atomically(path, msgspec.msgpack.encode(_Envelope(VERSION, zlib.crc32(packed), packed)))


def load_checkpoint(path: Path) -> Checkpoint:
    def restored(stored: Stored | None) -> Genome | None:
        return None if stored is None else kind.restored(stored)

    try:
        envelope = msgspec.msgpack.decode(read_limited(path, MAX_FILE_BYTES), type=_Envelope)
        check_version(envelope.version, VERSION, path)
        if zlib.crc32(envelope.state) != envelope.crc32:
            raise ValueError("its checksum is wrong")
        state = msgspec.msgpack.decode(envelope.state, type=_State)
        experiment = restored_experiment(state.experiment, path)
        kind = experiment.controller
        progress = Progress(
            np.array([kind.restored(genome) for genome in state.ranked]) if state.ranked else None,
            state.generation,
            state.evaluations,
            state.hard_trials,
            restored(state.rejected),
            restored(state.champion),
            state.record,
        )
    except InputError:
        raise
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged ({error}); restore it, or evolve into a new folder with the same seed"
        ) from None
    return Checkpoint(experiment, state.origin, progress, state.history, state.fitness_sample)

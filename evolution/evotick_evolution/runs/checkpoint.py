"""A run's state as checksummed MessagePack."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evotick_evolution.kinds.base import Genome
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import restored_experiment
from evotick_evolution.runs.migration import migrated_checkpoint
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_limited

VERSION = 2
MAX_FILE_BYTES = 2**30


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
class Checkpoint:
    experiment: Experiment
    origin: str
    """Where the first generation came from, and what scored it."""
    state: Any
    """The search's own."""
    history: list[Generation] = field(default_factory=list)
    evaluations: float = 0.0
    fitness_sample: list[float] = field(default_factory=list)
    """The fitness function's scores for a fixed trajectory, to notice when it has been edited."""
    champion: Genome | None = None
    rejected: Genome | None = None
    """The latest genomes to pass validation and to fail it."""

    @property
    def generation(self) -> int:
        return len(self.history)


class _Envelope(msgspec.Struct):
    version: int
    crc32: int = 0
    state: bytes = b""


class _Stored(msgspec.Struct):
    experiment: dict[str, Any]
    origin: str
    state: Any
    history: list[Generation]
    evaluations: float
    fitness_sample: list[float]
    champion: Any
    rejected: Any


def packed(now: Checkpoint) -> bytes:
    experiment = now.experiment
    state = experiment.algorithm.dump(now.state, experiment)
    genomes = (None if each is None else experiment.kind.dump(each) for each in (now.champion, now.rejected))
    stored = _Stored(experiment.table(), now.origin, state, now.history, now.evaluations, now.fitness_sample, *genomes)
    content = msgspec.msgpack.encode(stored)
    return msgspec.msgpack.encode(_Envelope(VERSION, zlib.crc32(content), content))


def load_checkpoint(path: Path) -> Checkpoint:
    return unpacked(read_limited(path, MAX_FILE_BYTES), path)


def unpacked(content: bytes, source: object) -> Checkpoint:
    try:
        envelope = msgspec.msgpack.decode(content, type=_Envelope)
        check_version(VERSION if envelope.version == 1 else envelope.version, VERSION, source)
        if zlib.crc32(envelope.state) != envelope.crc32:
            raise ValueError("its checksum is wrong")
        stored = msgspec.convert(migrated_checkpoint(msgspec.msgpack.decode(envelope.state), envelope.version), _Stored)
        experiment = restored_experiment(stored.experiment, source)
        state = experiment.algorithm.load(stored.state, experiment)
        genomes = [None if each is None else experiment.kind.load(each) for each in (stored.champion, stored.rejected)]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{source} is damaged ({error}); restore it, or evolve into a new folder with the same seed"
        ) from None
    return Checkpoint(
        experiment, stored.origin, state, stored.history, stored.evaluations, stored.fitness_sample, *genomes
    )

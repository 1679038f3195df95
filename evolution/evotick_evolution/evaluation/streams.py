"""All of a run's randomness is keyed by seed, use and generation, so that it resumes exactly."""

from enum import IntEnum

import numpy as np

from evotick_sims.trials import Trial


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


def fresh_trials(seed: int, stream_id: StreamId, generation: int, count: int) -> list[Trial]:
    return [Trial((seed, int(stream_id), generation, index)) for index in range(count)]


def breeding_stream(seed: int, generation: int, species: int = 0) -> np.random.Generator:
    return Trial((seed, StreamId.BREEDING, generation, species)).stream()

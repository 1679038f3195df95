"""The recordings that a voice experiment learns from."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import structs

from evotick_evolution.envs.scenario import AnyScenario, Voice
from evotick_evolution.tasks.voice.audio import RATE_HZ, buckets_of, word_buckets
from evotick_evolution.tasks.voice.synthesis import WORDS, synthesised
from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError
from evotick_runtime.files import visible_entries
from evotick_runtime.logs import log

SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".m4a", ".wma")
MAX_UTTERANCES = 10_000
_SYNTHETIC_UTTERANCES = 25
_FULL_PERCENTILE = 90

Utterances = list[Floats]


def with_vocabulary(scenario: AnyScenario) -> AnyScenario:
    """Fill in the words and the gains, which a champion then carries."""
    voice = scenario.voice
    assert voice
    if not voice.data:
        log.warning("no recordings were given, so the words are synthetic; use --data for speech")
    _recorded.cache_clear()
    voice = structs.replace(voice, words=voice.words or _words(voice.data))
    levels = np.percentile(
        np.vstack([utterance for word in utterances_of(voice) for utterance in word]), _FULL_PERCENTILE, axis=0
    )
    gains = tuple(float(f"{gain:.4g}") for gain in 1 / np.maximum(levels, 1e-6))
    return structs.replace(scenario, voice=structs.replace(voice, gains=voice.gains or gains))


def utterances_of(voice: Voice) -> list[Utterances]:
    if not voice.data and not set(voice.words) <= WORDS.keys():
        raise InputError(f"give a folder of recordings of {' and '.join(voice.words)} with --data")
    return [_recorded(voice.data, word) if voice.data else _synthetic(word) for word in voice.words]


def sound_files(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if path.suffix.lower() in SOUND_SUFFIXES]


def _words(data: str) -> tuple[str, ...]:
    words = tuple(entry.name for entry in visible_entries(Path(data)) if entry.is_dir()) if data else tuple(WORDS)
    if len(words) != 2:
        raise InputError(
            f"{data} must hold a folder of recordings for each of two words, and has {len(words)} folders; "
            """choose among more with --set 'voice.words=["go", "stop"]'"""
        )
    return words


@lru_cache(maxsize=8)
def _recorded(data: str, word: str) -> Utterances:
    files = sound_files(Path(data, word))
    if not 1 <= len(files) <= MAX_UTTERANCES:
        raise InputError(f"{Path(data, word)} must hold from 1 to {MAX_UTTERANCES} sound files, and has {len(files)}")
    return [word_buckets(file) for file in files]


@lru_cache(maxsize=2)
def _synthetic(word: str) -> Utterances:
    stream = np.random.default_rng(list(WORDS).index(word))
    return [buckets_of(synthesised(word, stream), RATE_HZ) for _ in range(_SYNTHETIC_UTTERANCES)]

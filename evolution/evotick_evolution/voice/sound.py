"""From a sound file to six buckets of its spectrum, fifty times a second."""

import math
from pathlib import Path

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError

RATE_HZ = 8000
FRAME_S = 0.02
MAX_WORD_S, MAX_FILE_SAMPLES = 10.0, 2**26
BUCKET_EDGES_HZ = (80, 400, 800, 1300, 1800, 2600, 3600)

_WINDOW, _HOP = 256, round(FRAME_S * RATE_HZ)
_PEAK = 0.98
_SILENCE = 1e-4
"""Of full scale: three steps of a 16-bit file."""
_QUIET_ENDS = 0.02


def read_sound(path: Path, max_s: float = math.inf) -> tuple[Floats, int]:
    """Return the mean of the channels, and the sample rate."""
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > max_s * sound.samplerate or sound.frames * sound.channels > MAX_FILE_SAMPLES:
                limit = f"{max_s:g} s for one word" if max_s < math.inf else f"{MAX_FILE_SAMPLES:,} samples"
                raise InputError(f"{path} is longer than the limit of {limit}")
            samples, rate_hz = sound.read(always_2d=True).mean(axis=1), int(sound.samplerate)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except soundfile.SoundFileError:
        problem = "is not a sound file that can be read" if path.stat().st_size else "is empty"
        raise InputError(f"{path} {problem}; save it as WAV, FLAC or Ogg") from None
    if not len(samples) or not np.isfinite(samples).all():
        raise InputError(f"{path} holds no samples, or some that are not numbers; record it again")
    check_rate(rate_hz, path)
    return samples, rate_hz


def check_rate(rate_hz: int, source: object) -> None:
    if not RATE_HZ <= rate_hz <= 384_000:
        raise InputError(f"{source} has {rate_hz} samples a second; use from {RATE_HZ} to 384000")


def word_buckets(path: Path) -> Floats:
    samples, rate_hz = read_sound(path, MAX_WORD_S)
    if np.ptp(samples) < 2 * _SILENCE:
        raise InputError(f"{path} is silent; check the microphone and record it again")
    return buckets_of(samples, rate_hz)


def buckets_of(samples: Floats, rate_hz: int) -> Floats:
    """One word's amplitudes, shape (frames, 6), whatever its loudness and the quiet around it."""
    samples = samples - samples.mean()
    if rate_hz != RATE_HZ:
        from scipy.signal import resample_poly

        samples = resample_poly(samples, RATE_HZ, rate_hz, window=("kaiser", 8.0))
    samples = samples * _PEAK / max(np.abs(samples).max(), 1e-12)
    padded = np.pad(samples, (0, max(_WINDOW - len(samples), 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) * 4 / _WINDOW)
    edges = np.searchsorted(np.fft.rfftfreq(_WINDOW, 1 / RATE_HZ), BUCKET_EDGES_HZ)
    buckets = np.sqrt(np.add.reduceat(power, edges, axis=1)[:, :-1])
    level = np.linalg.norm(buckets, axis=1)
    heard = np.flatnonzero(level >= _QUIET_ENDS * level.max())
    return np.asarray(buckets[heard[0] : heard[-1] + 1])

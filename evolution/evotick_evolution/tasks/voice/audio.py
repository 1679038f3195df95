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
_BLOCK_FRAMES = 2**15
_PEAK = 0.98
_SILENCE = 1e-4
"""Of full scale: three steps of a 16-bit file."""
_QUIET_ENDS = 0.02
_BACKGROUND_FRAMES, _ABOVE_BACKGROUND = 15, 1.6
_FADE_DB_A_FRAME = 6.0
_SUBTRACTED = 1.3
"""Times the background's power, as the quietest stretch is quieter than the rest."""


def read_sound(path: Path, max_s: float = math.inf) -> tuple[Floats, int]:
    """Return the mean of the channels, and the sample rate."""
    import soundfile

    class Unsought(soundfile.SoundFile):  # type: ignore[misc]
        """A FLAC that was streamed does not know its length, and fails the seek that follows each read."""

        def seekable(self) -> bool:
            return False

    try:
        with path.open("rb") as file, Unsought(file) as sound:
            rate_hz, blocks = int(sound.samplerate), [np.zeros(0)]
            room = min(max_s * rate_hz, MAX_FILE_SAMPLES // sound.channels)
            while len(block := sound.read(_BLOCK_FRAMES, always_2d=True)):
                blocks.append(block.mean(axis=1))
                if (room := room - len(block)) < 0:
                    limit = f"{max_s:g} s for one word" if max_s < math.inf else f"{MAX_FILE_SAMPLES:,} samples"
                    raise InputError(f"{path} is longer than the limit of {limit}")
            samples = np.concatenate(blocks)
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
    """One word's amplitudes, shape (frames, 6), whatever its loudness and the quiet or the hiss around it."""
    samples = samples - samples.mean()
    if rate_hz != RATE_HZ:
        from scipy.signal import resample_poly

        samples = resample_poly(samples, RATE_HZ, rate_hz, window=("kaiser", 8.0))
    samples = samples * _PEAK / max(np.abs(samples).max(), 1e-12)
    padded = np.pad(samples, (0, max(_WINDOW - len(samples), 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) * 4 / _WINDOW)
    edges = np.searchsorted(np.fft.rfftfreq(_WINDOW, 1 / RATE_HZ), BUCKET_EDGES_HZ)
    power = np.add.reduceat(power, edges, axis=1)[:, :-1]
    level, background = np.sqrt(power.sum(axis=1)), _background_power(power)
    usual = max(_QUIET_ENDS * level.max(), 1e-12)
    least = max(usual, _ABOVE_BACKGROUND * np.sqrt(background.sum()))
    heard = np.flatnonzero(level >= min(least, level.max()))
    hidden = int(20 * math.log10(least / usual) / _FADE_DB_A_FRAME)  # The word's own quiet ends, under the hiss.
    word = power[max(heard[0] - hidden, 0) : heard[-1] + hidden + 1]
    return np.asarray(np.sqrt(np.maximum(word - _SUBTRACTED * background, 0)))


def _background_power(power: Floats) -> Floats:
    """Each bucket's, in the quietest stretch; or zero if that is silent, or is itself a part of the word."""
    if len(power) < _BACKGROUND_FRAMES:
        return np.zeros(power.shape[1])
    stretches = np.lib.stride_tricks.sliding_window_view(power, _BACKGROUND_FRAMES, axis=0)
    quietest = stretches[stretches.sum(axis=(1, 2)).argmin()]
    levels, loudest = np.sqrt(quietest.sum(axis=0)), np.sqrt(power.sum(axis=1).max())
    is_steady = levels.max() < _ABOVE_BACKGROUND * levels.mean()
    return np.asarray(quietest.mean(axis=1) * (is_steady and 2 * _ABOVE_BACKGROUND * levels.mean() < loudest))

"""Two artificial words, so that the voice task runs with no recordings. They are much easier than speech."""

import numpy as np

from evotick_evolution.tasks.voice.audio import RATE_HZ
from evotick_runtime.arrays import Floats

# Each sound of a word: its length in seconds, its loudness, whether it is voiced, and its resonances.
WORDS = {
    "synthetic-move": [(0.1, 0.4, True, (250, 1000)), (0.25, 1.0, True, (320, 900)), (0.08, 0.3, True, (250, 1200))],
    "synthetic-charge": [
        (0.1, 0.4, False, (2400, 3200)),
        (0.22, 1.0, True, (720, 1200)),
        (0.1, 0.3, False, (2200, 3000)),
    ],
}
_RESONANCE_HZ = 130


def synthesised(word: str, stream: np.random.Generator) -> Floats:
    """One take, at `RATE_HZ`, in a voice of its own."""
    pitch_hz, size, pace = stream.uniform(90, 220), stream.uniform(0.85, 1.15), stream.uniform(0.8, 1.25)
    sounds = []
    for seconds, loudness, voiced, resonances_hz in WORDS[word]:
        count = round(seconds * pace * RATE_HZ)
        source = np.arange(count) * pitch_hz / RATE_HZ % 1 - 0.5 if voiced else stream.standard_normal(count)
        hertz = np.fft.rfftfreq(count, 1 / RATE_HZ)
        response = sum(1 / (1 + np.square((hertz - size * centre) / _RESONANCE_HZ)) for centre in resonances_hz)
        sound = np.fft.irfft(np.fft.rfft(source) * response, count) * np.hanning(count) ** 0.3
        sounds.append(loudness * sound / np.abs(sound).max())
    samples = np.concatenate(sounds)
    return np.asarray(0.8 * samples + stream.normal(0, 0.003, len(samples)))

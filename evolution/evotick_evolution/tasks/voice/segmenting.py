"""Cut a stream of sound into words."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from evotick_evolution.tasks.voice.audio import FRAME_S, MAX_WORD_S
from evotick_runtime.arrays import Floats

_PAUSE_FRAMES, _SHORTEST_FRAMES = 12, 4
_LEAD_IN_FRAMES = 22
"""Enough of the background to measure it, as the word is then trimmed against it."""
_QUIETEST = 0.002
"""Of full scale. Anything below is never a word."""
_ABOVE_BACKGROUND = 4.0
_BACKGROUND_FRAMES = 150


def words_in(frames: Iterable[Floats]) -> Iterator[tuple[float, Floats]]:
    """From frames of 20 ms, yield the time at which each word is known to be over, and its samples."""
    recent_levels, before = deque[float](maxlen=_BACKGROUND_FRAMES), deque[Floats](maxlen=_LEAD_IN_FRAMES)
    word: list[Floats] = []
    loud = quiet = number = 0
    for number, frame in enumerate(frames, 1):
        recent_levels.append(level := float(frame.std()))
        is_loud = level > max(_QUIETEST, _ABOVE_BACKGROUND * min(recent_levels))
        if not (word or is_loud):
            before.append(frame)
            continue
        word += [*before, frame]
        before.clear()
        loud, quiet = loud + is_loud, 0 if is_loud else quiet + 1
        if quiet == _PAUSE_FRAMES or len(word) * FRAME_S >= MAX_WORD_S:
            if loud >= _SHORTEST_FRAMES:
                yield number * FRAME_S, np.concatenate(word)
            word, loud = [], 0
    if loud >= _SHORTEST_FRAMES:
        yield number * FRAME_S, np.concatenate(word)

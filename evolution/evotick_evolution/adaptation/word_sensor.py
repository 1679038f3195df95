"""The last word that was heard, as a sense."""

import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from evotick_evolution.adaptation.word_labels import check_hears, label_of, mean_outputs_v
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.runs.champion import Champion
from evotick_evolution.tasks.voice.audio import FRAME_S, buckets_of, check_rate, read_sound
from evotick_evolution.tasks.voice.segmenting import words_in
from evotick_runtime.arrays import Floats
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Clock, Command, Reading
from evotick_runtime.logs import log
from evotick_runtime.wheeled import levels

WORD_CHANNEL = "word"


class WordSensor(Body):
    """Reads 0 until the second word is heard. A file plays from the first tick; stdin is heard as it comes."""

    senses, commands = levels([WORD_CHANNEL]), ()

    def __init__(self, listener: Champion, file: Path | None, stdin_rate_hz: int) -> None:
        self._listener, self._words = listener, check_hears(listener)
        self._coming: deque[tuple[float, int]] = deque()
        self._label, self._is_live = 0, file is None
        if file is None:
            check_rate(stdin_rate_hz, "stdin")
            self._rate_hz = stdin_rate_hz
            self._label_of(np.sin(np.arange(stdin_rate_hz // 10)))  # Loads the kernels before the first tick.
            return
        samples, self._rate_hz = read_sound(file)
        size = round(FRAME_S * self._rate_hz)
        frames = [np.zeros(size)] if samples[:size].std() > 0.3 * samples.std() else []  # It opens on a word.
        words = words_in(frames + np.split(samples, range(size, len(samples), size)))
        self._coming.extend((end_s, self._label_of(word)) for end_s, word in words)
        if not self._coming:
            raise InputError(f"no word stands out from the background in {file}; record it louder")

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock
        self._first_s: float | None = None
        if self._is_live:
            threading.Thread(target=self._follow_stdin, name="evotick-ear", daemon=True).start()

    async def sense(self) -> Mapping[str, Reading]:
        now_s = self._clock.now_s()
        self._first_s = now_s if self._first_s is None else self._first_s
        while self._coming and self._coming[0][0] <= now_s - self._first_s:
            self._label = self._coming.popleft()[1]
            log.info("heard", word=self._words[self._label])
        return {WORD_CHANNEL: Reading(float(self._label), now_s)}

    async def drive(self, command: Command) -> None:
        """It has nothing to move."""

    def _label_of(self, samples: Floats) -> int:
        with LocalBackend(1) as backend:
            return label_of(*mean_outputs_v(self._listener, backend, [buckets_of(samples, self._rate_hz)]))

    def _follow_stdin(self) -> None:
        for _, word in words_in(self._stdin_frames()):
            self._coming.append((0.0, self._label_of(word)))

    def _stdin_frames(self) -> Iterator[Floats]:
        size = 2 * round(FRAME_S * self._rate_hz)
        # A reader of its own: a thread that waits on `sys.stdin` would abort the interpreter's exit.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            while len(data := stream.read(size)) == size:
                yield np.frombuffer(data, "<i2") / 2**15

"""`listen`, and a voice that switches a robot between two champions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evotick.commands.backends import open_backend
from evotick.commands.results import Result
from evotick_evolution.adaptation.word_labels import check_hears, label_of, mean_outputs_v
from evotick_evolution.adaptation.word_sensor import WORD_CHANNEL, WordSensor
from evotick_evolution.config import Overrides
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_evolution.tasks.voice.audio import word_buckets
from evotick_runtime.bodies import CombinedBody
from evotick_runtime.controllers.switching import Switch
from evotick_runtime.interfaces import Body, Controller


@dataclass(frozen=True)
class Heard(Result):
    labels: list[str]
    means_v: list[float]
    """The chip's mean output during each file. Above 2.5 V is the second word."""


def listen(
    champion: str | Path | Champion, files: Sequence[str | Path], *, chip: str | None = None, settings: Overrides = ()
) -> Heard:
    """Label files of one word each. The chip is reset before each, so their order does not matter."""
    champion = load_champion(champion, settings)
    words = check_hears(champion)
    utterances = [word_buckets(Path(file)) for file in files]
    with open_backend(chip, 1) as backend:
        means_v = mean_outputs_v(champion, backend, utterances)
    return Heard([words[label_of(mean_v)] for mean_v in means_v], means_v)


@dataclass(frozen=True)
class VoiceControl:
    """The `listener`'s second word hands the robot to the `other` champion, and its first hands it back."""

    listener: str | Path | Champion
    other: str | Path | Champion
    sound: str | Path
    """A sound file, or "-" for signed 16-bit little-endian mono samples on stdin."""
    stdin_rate_hz: int = 16_000

    def rig(self, body: Body, controllers: Sequence[Controller]) -> tuple[Body, Controller]:
        """Return the body with a sense of the last word, and the controller that switches on it."""
        file = None if str(self.sound) == "-" else Path(self.sound)
        ear = WordSensor(load_champion(self.listener), file, self.stdin_rate_hz)
        return CombinedBody(body, ear), Switch(WORD_CHANNEL, controllers)

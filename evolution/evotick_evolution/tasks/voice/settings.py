"""The voice task's settings."""

from typing import Annotated

from msgspec import Meta, Struct

BUCKET_NAMES = tuple(f"bucket_{number}" for number in range(6))


class Voice(Struct, frozen=True, forbid_unknown_fields=True):
    data: str = ""
    """A folder with a folder of recordings for each word. Without one, two words are synthesised."""
    words: Annotated[tuple[str, ...], Meta(max_length=2)] = ()
    """The word for a low output, and the word for a high one. By default, the folders in order."""
    gains: tuple[Annotated[float, Meta(gt=0, le=1e12)], ...] = ()
    """Each bucket's. By default, those with which the recordings fill the input range."""

    def __post_init__(self) -> None:
        if len(self.words) != len(set(self.words)) or len(self.words) == 1:
            raise ValueError("words must name two different words")
        if len(self.gains) not in (0, len(BUCKET_NAMES)):
            raise ValueError(f"gains must hold {len(BUCKET_NAMES)} numbers")

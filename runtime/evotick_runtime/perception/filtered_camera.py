"""Give a body with a camera the senses that evolved filters make of its frames."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evotick_runtime.arrays import Floats, Singles
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import FRAME_CHANNEL, Body, Clock, Reading
from evotick_runtime.perception.filters import FILTERS, decode_filters
from evotick_runtime.perception.jpeg import decode_frame, frame_size
from evotick_runtime.perception.mirror import Mirror, unwrap
from evotick_runtime.perception.perceive import integral_rows, perceive
from evotick_runtime.perception.retina import COLUMNS, ROWS, as_planes
from evotick_runtime.wheeled import levels


def panorama_of(jpeg: bytes, mirror: Mirror) -> Floats:
    try:
        width, height = frame_size(jpeg)
        frame = decode_frame(jpeg) if (width, height) == mirror.frame_px else None
    except ValueError as error:
        raise DeviceError(f"a frame is damaged: {error}") from None
    if frame is None:
        raise InputError(
            f"the camera's frames are {width} x {height}, but camera.mirror.frame_px is "
            f"{list(mirror.frame_px)}; set camera.mirror to what `evotick survey` finds"
        )
    return unwrap(frame, mirror)


class FrameFilters:
    def __init__(self, bits: Any, mirror: Mirror, seed: int) -> None:
        self._filters, self._mirror = tuple(decode_filters(bits[None])), mirror
        self._stream, self._integrals = np.random.default_rng(seed), integral_rows()
        self._outputs(np.zeros((3, ROWS, COLUMNS), np.float32))  # Loads the kernel before the first tick.

    def see(self, jpeg: bytes) -> list[float]:
        return self._outputs(as_planes(panorama_of(jpeg, self._mirror)))

    def _outputs(self, planes: Singles) -> list[float]:
        outputs = np.zeros(FILTERS)
        perceive(planes, self._filters, 0, self._stream.random(FILTERS), self._integrals, outputs)
        return list(outputs.tolist())


class FilteredCamera(WrappedBody):
    """The filters' readings are as old as their frame, so they go stale with the camera."""

    def __init__(self, body: Body, names: Sequence[str], see: Callable[[bytes], Sequence[float]]) -> None:
        super().__init__(body)
        self.senses = [*body.senses, *levels(names)]
        self._names, self._see = names, see

    async def start(self, clock: Clock, period_s: float) -> None:
        self._seen: dict[str, Reading] = {}
        self._jpeg: bytes | None = None
        await super().start(clock, period_s)

    async def sense(self) -> Mapping[str, Reading]:
        readings = await super().sense()
        if jpeg := super().take_jpeg():
            self._jpeg, taken_s = jpeg, readings[FRAME_CHANNEL].taken_s
            pairs = zip(self._names, self._see(jpeg), strict=True)
            self._seen = {name: Reading(output, taken_s) for name, output in pairs}
        return {**readings, **self._seen}

    def take_jpeg(self) -> bytes | None:
        jpeg, self._jpeg = self._jpeg, None
        return jpeg

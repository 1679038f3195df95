"""Turn a body's readings into a controller's inputs."""

from collections.abc import Awaitable, Sequence
from dataclasses import replace

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.compile.kernels import kernel
from evotick_runtime.controllers.inputs import Input, parse_input, required_channels
from evotick_runtime.interfaces import Clock, Command, Controller, Observation, Reading, WrappedController


class InputMap:
    """Call it with a row for each of `channels`. The array returned is overwritten by the next call."""

    def __init__(self, inputs: Sequence[str], channels: Sequence[str], robots: int) -> None:
        parsed = [Input((text,), False) if text in channels else parse_input(text) for text in inputs]
        self._is_identity = tuple(inputs) == tuple(channels)
        self._tables = (
            np.array([channels.index(name) for each in parsed for name in each.channels]),
            np.array([(len(each.channels), each.inverted) for each in parsed], np.int64),
        )
        self._inputs = np.zeros((len(inputs), robots))

    def __call__(self, readings: Floats) -> Floats:
        if self._is_identity:
            return readings
        _pool(*self._tables, readings, self._inputs)
        return self._inputs


@kernel
def _pool(rows: Indices, groups: Indices, readings: Floats, inputs: Floats) -> None:
    first = 0
    for index in range(len(inputs)):
        count, pooled = groups[index, 0], inputs[index]
        for robot in range(len(pooled)):
            pooled[robot] = 0.0
        for place in range(first, first + count):
            row = readings[rows[place]]
            for robot in range(len(pooled)):
                pooled[robot] += row[robot]
        for robot in range(len(pooled)):
            pooled[robot] = 1.0 - pooled[robot] / count if groups[index, 1] else pooled[robot] / count
        first += count


class MappedInputs(WrappedController):
    """Shows a controller its inputs, each under the text that defines it."""

    def __init__(self, controller: Controller, inputs: Sequence[str]) -> None:
        self._controller, self._inputs, self._channels = controller, inputs, required_channels(inputs)
        self._input_map = InputMap(inputs, self._channels, 1)

    async def start(self, clock: Clock, period_s: float) -> None:
        self._input_map(np.zeros((len(self._channels), 1)))  # Loads the kernel before the first tick.
        await self._controller.start(clock, period_s)

    def act(self, observation: Observation) -> Command | Awaitable[Command]:
        values = self._input_map(np.array([[observation[name]] for name in self._channels], np.float64))
        pairs = zip(self._inputs, values[:, 0].tolist(), strict=True)
        pooled = {text: Reading(value, observation.now_s) for text, value in pairs}
        return self._controller.act(replace(observation, readings={**observation.readings, **pooled}))

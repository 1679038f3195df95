"""Running a controller on recorded senses, and comparing its commands with the recorded ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from inspect import isawaitable
from typing import Self

from evotick_runtime.clocks import VirtualClock
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Command, Controller, RunInfo, Tick
from evotick_runtime.safety import BadCommand, within_limits

SAME_WITHIN = 1e-9
"""Commands this close count as the same, because processors differ in their last digits."""


@dataclass
class Comparison:
    acted: int = 0
    """Ticks that the controller was shown."""
    compared: int = 0
    """Those of them on which the recorded command was a controller's, and not the safe one."""
    differing: int = 0
    first_differing_tick: int | None = None
    max_difference: dict[str, float] = field(default_factory=dict)
    mean_difference: dict[str, float] = field(default_factory=dict)
    """Absolute differences, by command channel."""
    inner_compared: int = 0
    """Inner values, such as weights and pin voltages, that the recording holds too."""
    max_inner_difference: float = 0.0

    def add(self, tick: Tick, command: Command, inner: Mapping[str, float]) -> None:
        shared = [abs(value - tick.inner[name]) for name, value in inner.items() if name in tick.inner]
        self.inner_compared += len(shared)
        self.max_inner_difference = max([self.max_inner_difference, *filter(math.isfinite, shared)])
        self.compared += 1
        differences = {name: abs(value - tick.command[name]) for name, value in command.items()}
        for name, difference in differences.items():
            self.max_difference[name] = max(self.max_difference.get(name, 0.0), difference)
            mean = self.mean_difference.get(name, 0.0)
            self.mean_difference[name] = mean + (difference - mean) / self.compared
        if any(difference > SAME_WITHIN for difference in differences.values()):
            self.differing += 1
            if self.first_differing_tick is None:
                self.first_differing_tick = tick.index

    def __str__(self) -> str:
        if not self.differing:
            inner = f"; its inner values differ by at most {self.max_inner_difference:.3g}"
            same = f"the controller gave the recorded command on all {self.compared} ticks compared"
            return same + inner * bool(self.inner_compared)
        lines = [
            f"the controller differs on {self.differing} of {self.compared} ticks compared, "
            f"first on tick {self.first_differing_tick}"
        ]
        for name, largest in self.max_difference.items():
            lines.append(f"  {name!r}: by {self.mean_difference[name]:.3g} on average, {largest:.3g} at most")
        return "\n".join(lines)


class Rerun:
    """Shows a controller the very observations that the recorded one saw. Use it with `async with`.

    The tick loop is not involved: it would decide afresh which ticks to skip and what is stale.
    """

    def __init__(self, controller: Controller, info: RunInfo) -> None:
        self._controller = controller
        self._info = info
        self._clock = VirtualClock()
        self.inner_names = [f"rerun_{channel.name}" for channel in info.commands]
        self.comparison = Comparison()

    async def __aenter__(self) -> Self:
        try:
            await self._controller.start(self._clock, 1 / self._info.rate_hz)
        except BaseException:
            await self._controller.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._controller.close()

    async def step(self, tick: Tick) -> Tick:
        """Return the tick with the new commands among its inner values, under `inner_names`."""
        if not tick.acted:
            return tick
        await self._clock.sleep_until(tick.observation.now_s)
        self.comparison.acted += 1
        try:
            answer = self._controller.act(tick.observation)
            command = within_limits(await answer if isawaitable(answer) else answer, self._info.commands)
        except BadCommand as error:
            if tick.fault:  # The run refused an answer here too.
                return tick
            raise InputError(f"on tick {tick.index}, {error}") from None
        if not tick.fault:
            self.comparison.add(tick, command, self._controller.inspect())
        return replace(tick, inner={**tick.inner, **dict(zip(self.inner_names, command.values(), strict=True))})

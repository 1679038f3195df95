"""Give a controller the dead sensors and the deadband that it was evolved with, on a body that may have neither."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from evotick_runtime.interfaces import Command, Controller, Observation, Reading, WrappedController

Sources = Mapping[str, Sequence[str]]
"""For each channel that dead sensors affect, the channels of which it is now the highest. With none it reads 0."""


def masked(readings: Mapping[str, Reading], sources: Sources, now_s: float) -> dict[str, Reading]:
    changes = {
        name: max((readings[each] for each in own if each in readings), default=Reading(0.0, now_s))
        for name, own in sources.items()
    }
    return {**readings, **changes}


def beyond_deadband(commands: Any, deadband: float) -> Any:
    """For a number or an array. `deadband` is the share of full drive below which a wheel stands still."""
    return commands * (abs(commands) >= deadband) + 0.0  # The sum makes -0.0 plain 0.


class Masked(WrappedController):
    def __init__(self, controller: Controller, sources: Sources, deadband: float) -> None:
        self._controller, self._sources, self._deadband = controller, sources, deadband

    async def act(self, observation: Observation) -> Command:
        readings = masked(observation.readings, self._sources, observation.now_s)
        answer = self._controller.act(replace(observation, readings=readings))
        command = await answer if isawaitable(answer) else answer
        return {name: beyond_deadband(value, self._deadband) for name, value in command.items()}

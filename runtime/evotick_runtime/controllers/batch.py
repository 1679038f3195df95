"""Evolution drives a batch of controllers, and the tick loop drives a batch of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np

from evotick_runtime.arrays import Flags, Floats, Indices
from evotick_runtime.interfaces import Clock, Command, Controller, Observation


class Redo(Exception):
    """Raised by `act`, to have the batch start again with the controller that `build` makes."""

    def __init__(self, build: Callable[[], "BatchController"]) -> None:
        self.build = build


class BatchController(ABC):
    """Column `genome * trials + trial` of every array is one robot's. A new one has no memory."""

    @abstractmethod
    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        """From senses of shape (inputs, robots), return commands from -1 to 1 of shape (outputs, robots).

        `dt_s` is the step. `active` has shape (robots,), and the columns of robots that are not may hold anything.
        """

    def inspect(self) -> Mapping[str, float]:
        """The first robot's inner values after the last `act`."""
        return {}

    def unsettled_steps(self) -> Indices | int:
        """For each robot, the steps on which a solver gave up."""
        return 0

    def close(self) -> None:  # noqa: B027
        """Release what it holds, after its last step."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


class LearningNets(BatchController):
    """Networks whose weights change during a life. Arrays have shape (blocks, values, lanes)."""

    weights: Floats
    activity: Floats
    """Whatever else they carry from one step to the next."""
    learning: bool


class Alternatives(BatchController):
    """Two batches over the same robots, each of which obeys one."""

    def __init__(self, first: BatchController, second: BatchController, obeys_second: Flags) -> None:
        self._first, self._second, self._obeys_second = first, second, obeys_second

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        second = self._second.act(senses, dt_s, active & self._obeys_second)
        return np.where(self._obeys_second, second, self._first.act(senses, dt_s, active & ~self._obeys_second))

    def unsettled_steps(self) -> Indices | int:
        return self._first.unsettled_steps() + self._second.unsettled_steps()


class Interleaved(BatchController):
    """Several batches, each of which has some of the robots' columns."""

    def __init__(self, parts: Sequence[tuple[BatchController, Indices]]) -> None:
        self._parts, self._order = parts, np.argsort(np.concatenate([columns for _, columns in parts]))

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        commands = [part.act(senses.take(own, axis=1), dt_s, active[own]) for part, own in self._parts]
        return np.hstack(commands).take(self._order, axis=1)


class BatchOfOne(Controller):
    def __init__(self, build: Callable[[], BatchController], senses: Sequence[str], commands: Sequence[str]) -> None:
        self._build, self._senses, self._commands = build, senses, commands
        self._active = np.ones(1, np.bool_)
        self._has_acted = False

    async def start(self, clock: Clock, period_s: float) -> None:
        # The first call loads the kernels, which must not happen on a tick.
        self._build().act(np.zeros((len(self._senses), 1)), period_s, self._active)
        self._batch, self._has_acted = self._build(), False

    def act(self, observation: Observation) -> Command:
        senses = np.array([[observation[name]] for name in self._senses], np.float64)
        commands = self._batch.act(senses, float(observation.dt_s), self._active)
        self._has_acted = True
        return dict(zip(self._commands, commands[:, 0].tolist(), strict=True))

    def inspect(self) -> Mapping[str, float]:
        return self._batch.inspect() if self._has_acted else {}

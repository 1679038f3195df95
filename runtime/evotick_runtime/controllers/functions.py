"""A controller that was written for the tick loop, as a batch: on whole arrays if that gives the same answers."""

import asyncio
import inspect
import pickle
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.controllers.batch import BatchController, Redo
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Channel, ControlFunction, Controller, Observation, Reading, as_controller
from evotick_runtime.process.pickling import pickled
from evotick_runtime.safety import BadCommand, within_limits

_TRIED_ROBOTS, _TRIED_STEPS, _TRIED_STEP_S = 6, 6, 0.1
_TOLERANCE = 1e-9
_MOST_ROBOTS, _MOST_BYTES = 512, 128 * 2**20


class Batched:
    """Tries `source` on made-up readings, to learn how a batch of it can be run. It never changes a copyable one."""

    def __init__(self, source: Controller | ControlFunction, senses: Sequence[str], commands: Sequence[str]) -> None:
        as_controller(source)
        self.source, self.rows = source, {name: row for row, name in enumerate(senses)}
        self.commands = [Channel(name, "", -1.0, 1.0) for name in commands]
        self._is_tried, self._takes_arrays, self._is_solitary = False, False, True

    @property
    def is_solitary(self) -> bool:
        """Whether only one of it may run at a time: it cannot be copied, or it may own a device."""
        if not self._is_tried and self._content and not isinstance(self.source, Controller):
            self._is_tried = True
            with suppress(Exception), np.errstate(all="ignore"):  # What it also raises in a trial is reported there.
                self._try_out()
        return self._is_solitary

    def robots_per_batch(self) -> int:
        return 1 if self.is_solitary else max(min(_MOST_ROBOTS, _MOST_BYTES // len(self._content or b" ")), 1)

    def copy(self) -> Any:
        """Always a new one where that can be, as no trial could show that it never remembers anything."""
        return pickle.loads(self._content) if self._content else self.source

    def build(self, robots: int) -> BatchController:
        return _OnArrays(self, robots) if not self.is_solitary and self._takes_arrays else _OnEachRobot(self, robots)

    @cached_property
    def _content(self) -> bytes | None:
        with suppress(Exception):  # Such as one that holds an open file.
            return pickled(self.source, with_globals=True)
        return None

    def _try_out(self) -> None:
        stream, shape = np.random.default_rng(0), (_TRIED_STEPS, len(self.rows), _TRIED_ROBOTS)
        readings = stream.random(shape) * (stream.random(shape) < np.linspace(0.2, 1, _TRIED_ROBOTS))

        def answers(batch: BatchController) -> list[Floats]:
            with batch:
                return [batch.act(each, _TRIED_STEP_S, np.ones(_TRIED_ROBOTS, np.bool_)).copy() for each in readings]

        expected = answers(_OnEachRobot(self, _TRIED_ROBOTS))
        # If new copies answer otherwise, they share something that is out of sight, such as another module's state.
        self._is_solitary = not np.array_equal(expected, answers(_OnEachRobot(self, _TRIED_ROBOTS)))
        self._takes_arrays = np.allclose(answers(_OnArrays(self, _TRIED_ROBOTS)), expected, 0, _TOLERANCE)


class _Readings(Mapping[str, Reading]):
    def __init__(self, rows: Mapping[str, int], values: Any, now_s: float) -> None:
        self._rows, self._values, self._now_s = rows, values, now_s

    def __getitem__(self, name: str) -> Reading:
        return Reading(self._values[self._rows[name]], self._now_s)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def _observation(batched: Batched, values: Any, step: int, dt_s: float) -> Observation:
    return Observation(_Readings(batched.rows, values, step * dt_s), step * dt_s, step * dt_s, dt_s)


class _OnArrays(BatchController):
    """The first robot is also asked alone. If it ever answers otherwise, the batch is done again robot by robot."""

    def __init__(self, batched: Batched, robots: int) -> None:
        self._batched, self._whole, self._alone, self._step = batched, batched.copy(), batched.copy(), 0
        self._commands = np.zeros((len(batched.commands), robots))

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        batched, commands = self._batched, self._commands
        try:
            answer = self._whole(_observation(batched, senses.copy(), self._step, dt_s))
            if inspect.iscoroutine(answer):
                answer.close()
            for row, channel in zip(commands, batched.commands, strict=True):
                row[:] = answer[channel.name]
            alone = within_limits(
                self._alone(_observation(batched, senses[:, 0].tolist(), self._step, dt_s)), batched.commands
            )
            is_finite = np.isfinite(commands).all()
            together = commands.clip(-1, 1, out=commands)[:, 0].tolist()
            is_right = is_finite and all(
                abs(a - b) <= _TOLERANCE for a, b in zip(alone.values(), together, strict=True)
            )
        except Exception:
            is_right = False
        if not is_right:
            raise Redo(partial(_OnEachRobot, batched, len(active)))
        self._step += 1
        return commands


class _OnEachRobot(BatchController):
    def __init__(self, batched: Batched, robots: int) -> None:
        self._batched, self._step, self._clock = batched, 0, VirtualClock()
        sources = [batched.copy() for _ in range(robots)]
        self._controllers = [each for each in sources if isinstance(each, Controller)]
        self._acts: list[Callable[[Observation], Any]] = [each.act for each in self._controllers] or sources
        self._commands = np.zeros((len(batched.commands), robots))
        self._runner: asyncio.Runner | None = None
        self._thread = ThreadPoolExecutor(1)  # For the runner, as this thread may have an event loop already.

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        for controller in () if self._step else self._controllers:
            self._wait_for(controller.start(self._clock, dt_s))
        batched, columns = self._batched, senses.T.tolist()
        for robot in np.flatnonzero(active).tolist():
            try:
                answer = self._acts[robot](_observation(batched, columns[robot], self._step, dt_s))
                answer = (
                    answer if isinstance(answer, dict) or not inspect.isawaitable(answer) else self._wait_for(answer)
                )
                self._commands[:, robot] = list(within_limits(answer, batched.commands).values())
            except BadCommand as error:
                raise InputError(str(error)) from None
            except KeyError as error:
                error.add_note(f"The simulated robot's senses are {', '.join(list(batched.rows)[:40])}.")
                raise
        self._clock.advance(dt_s)
        self._step += 1
        return self._commands

    def close(self) -> None:
        with self._thread:
            for controller in self._controllers:
                self._wait_for(controller.close())
            if self._runner:
                self._thread.submit(self._runner.close).result()

    def _wait_for(self, awaitable: Awaitable[Any]) -> Any:
        self._runner = self._runner or asyncio.Runner()
        return self._thread.submit(self._runner.run, asyncio.wait_for(awaitable, None)).result()

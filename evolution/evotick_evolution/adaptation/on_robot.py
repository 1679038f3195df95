"""Play evolution's trials on a real robot, one after another, as Floreano and Urzelai did."""

import asyncio
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from evotick_evolution.adaptation.backing_away import LONGEST_S, BackingAway
from evotick_evolution.adaptation.on_board import trajectory_of
from evotick_evolution.adaptation.trial_journal import TrialJournal
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.evaluation.backends import Batch, LocalBackend, Measures, Play
from evotick_evolution.kinds.base import Genome, digest_of
from evotick_evolution.tasks.base import one_each
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.errors import DeviceError
from evotick_runtime.interfaces import Body, Clock, Controller, RunInfo, Tick
from evotick_runtime.logs import log
from evotick_runtime.loop import run_loop
from evotick_runtime.process.blocking import run_blocking
from evotick_runtime.process.stopping import StopRequest
from evotick_sims.trials import Trial

DEFAULTS = Path(__file__).with_suffix(".toml")
PATIENCE_S = 600.0
"""How long it waits for a lost link."""
_RETRY_S, _MOST_LOST = 1.0, 0.1
"""A trial that loses more than that share of its ticks is played again."""


class _KeptOpen(WrappedBody):
    """One connection serves many runs of the tick loop, each of which still stops the robot."""

    is_open = False

    async def start(self, clock: Clock, period_s: float) -> None:
        if not self.is_open:
            await super().start(clock, period_s)
            self.senses, self.is_open = self._body.senses, True

    async def close(self) -> None:
        """`disconnect` does that."""

    async def disconnect(self) -> None:
        self.is_open = False
        await super().close()


class _Ticks(list[Tick]):
    """An observer that keeps those on which the controller drove, and gives up once too many are lost."""

    def __init__(self, most_lost: float) -> None:
        self._most_lost = most_lost

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        """It needs nothing."""

    def observe(self, tick: Tick) -> None:
        if not tick.fault:
            self.append(tick)
        if tick.index + 1 - len(self) > self._most_lost:
            raise DeviceError(tick.fault or "too many ticks were skipped")

    async def close(self, ending: str) -> None:
        """It holds nothing."""


class RobotBackend(LocalBackend):
    """Only scored trials are played on the robot. What a report draws is simulated.

    `stop` ends the work at once, as Ctrl-C would. A `clock` is for an emulator in lockstep.
    """

    def __init__(
        self,
        new_body: Callable[[], Body],
        controller_of: Callable[[Genome, Trial], Controller],
        fitness: FitnessFunction,
        journal: Path,
        stop: StopRequest,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(1)
        self._new_body, self._controller_of, self._fitness = new_body, controller_of, fitness
        self._journal_path, self._stop, self._clock = journal, stop, clock
        self._has_connected = False

    def batch_shape(self, scenario: Scenario, genomes: int, trials: int) -> tuple[int, int]:
        return 1, 1

    def measure(self, scenario: Scenario, play: Play[Measures], batches: Sequence[Batch]) -> list[Measures]:
        journal = TrialJournal(self._journal_path)
        keys = [
            f"{digest_of(scenario.kind, genomes)[:16]} {list(map(int, trial.key))}" for genomes, (trial,) in batches
        ]
        waiting = {key: batch for key, batch in zip(keys, batches, strict=True) if key not in journal.fitness}
        if waiting:
            run_blocking(self._play_all(scenario, waiting, journal))
        if self._stop.reason:
            raise KeyboardInterrupt
        each = {"reached": np.zeros(1), "steps": np.array([scenario.trial.steps])}
        return [
            each | dict.fromkeys(("fitness", "shaped"), np.array([journal.fitness[key]], np.float64)) for key in keys
        ]

    async def _play_all(self, scenario: Scenario, waiting: dict[str, Batch], journal: TrialJournal) -> None:
        async with self._stop.interrupting():
            await asyncio.sleep(0.2 * self._has_connected)  # A robot needs a moment to notice that a client has left.
            self._body = _KeptOpen(self._new_body())
            try:
                for key, ((genome,), (trial,)) in waiting.items():
                    journal.add(key, await self._play_patiently(scenario, genome, trial))
            finally:
                await self._body.disconnect()

    async def _play_patiently(self, scenario: Scenario, genome: Genome, trial: Trial) -> float:
        lost_s: float | None = None
        while True:
            try:
                return await self._play(scenario, genome, trial)
            except DeviceError as error:
                self._has_connected |= self._body.is_open
                if not self._has_connected or time.monotonic() - (lost_s or np.inf) > PATIENCE_S:
                    raise
                if lost_s is None:
                    lost_s = time.monotonic()
                    log.warning("pausing until the robot answers, and then repeating its trial", cause=str(error))
            await self._body.disconnect()
            await asyncio.sleep(_RETRY_S)
            self._body = _KeptOpen(self._new_body())

    async def _play(self, scenario: Scenario, genome: Genome, trial: Trial) -> float:
        step_s, is_clear = scenario.trial.step_s, StopRequest()
        turn = 2 * trial.share(digest_of(scenario.kind, [genome])) - 1
        await self._run(BackingAway(turn, lambda: is_clear.request("finished")), LONGEST_S, step_s, is_clear)
        self._has_connected = True
        # The last tick is only for its encoders.
        ticks = await self._run(self._controller_of(genome, trial), scenario.trial.duration_s + step_s, step_s)
        return float(one_each(self._fitness, trajectory_of(scenario, ticks, step_s))[0])

    async def _run(
        self, controller: Controller, seconds: float, step_s: float, stop: StopRequest | None = None
    ) -> list[Tick]:
        ticks = _Ticks(_MOST_LOST * seconds / step_s)
        summary = await run_loop(
            self._body, controller, rate_hz=1 / step_s, seconds=seconds, clock=self._clock, observers=[ticks], stop=stop
        )
        if summary.ending != "finished":  # A signal has cut it short.
            self._stop.request(summary.ending)
            await asyncio.Event().wait()
        return ticks

"""Score genomes on chips at the end of sockets, one trial at a time on each, as the paper does."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from evotick_drivers.fpta.client import FptaClient
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.evaluation.backends import Backend, Batch, Play, Result
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.chip import CONFIG_BITS, sense_to_volts, volts_to_command
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.logs import log
from evotick_sims.trials import Use

_ATTEMPTS, _PAUSE_S = 3, 0.3


class _RemoteChip(BatchController):
    """Has an event loop of its own, as the caller's thread may be running one already."""

    def __init__(self, url: str) -> None:
        self.client, self.loop = FptaClient(url), asyncio.new_event_loop()
        self.failures = 0

    def run_trial(self, scenario: Scenario, play: Play[Result], batch: Batch) -> Result:
        genomes, (trial,) = batch
        placed = scenario.kind.on_chip(genomes[0], trial)
        if placed is None:
            raise InputError("only an fpta or routing controller can run on a chip; leave out the chip's URL")
        config, self._wiring = placed
        if scenario.trial.scramble_chip:
            self.loop.run_until_complete(self.client.program(trial.stream(Use.LAYOUT).bytes(CONFIG_BITS // 8)))
        self.loop.run_until_complete(self.client.program(config))
        return play(self, *batch)

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        inputs = dict(zip(self._wiring.input_pins, sense_to_volts(senses[:, 0]).tolist(), strict=True))
        outputs = self.loop.run_until_complete(self.client.exchange(inputs, self._wiring.output_pins))
        return np.array([[volts_to_command(volts)] for volts in outputs], np.float64)


class RemoteChips(Backend):
    """A trial that a chip fails in starts again, on any chip. A chip that keeps failing is given up."""

    def __init__(self, urls: Sequence[str]) -> None:
        if len(set(urls)) < len(urls):
            raise InputError("a chip is named twice, and would mix up two trials; name each once")
        self._chips = [_RemoteChip(url) for url in urls]
        self._threads = ThreadPoolExecutor(len(urls), "evotick-chip")
        self._waiting: deque[int] = deque()
        try:
            for chip in self._chips:
                self._threads.submit(chip.loop.run_until_complete, chip.client.open()).result()
        except BaseException:
            self.close()
            raise

    def batch_shape(self, scenario: Scenario, genomes: int, trials: int) -> tuple[int, int]:
        return 1, 1

    def map(self, scenario: Scenario, play: Play[Result], batches: Sequence[Batch]) -> list[Result]:
        results: dict[int, Result] = {}

        def work_through(chip: _RemoteChip) -> None:
            with suppress(IndexError):
                while chip.failures < _ATTEMPTS:
                    index = self._waiting.popleft()
                    try:
                        results[index], chip.failures = chip.run_trial(scenario, play, batches[index]), 0
                    except DeviceError as error:
                        self._count_failure(chip, error)
                    except IndexError as error:
                        raise RuntimeError("a trial failed") from error

        try:
            while missing := [index for index in range(len(batches)) if index not in results]:
                self._waiting.extend(missing)
                list(self._threads.map(work_through, self._chips))
        finally:
            self._waiting.clear()
        return [results[index] for index in range(len(batches))]

    def _count_failure(self, chip: _RemoteChip, error: DeviceError) -> None:
        chip.failures += 1
        if all(each.failures >= _ATTEMPTS for each in self._chips):
            raise error
        if chip.failures == _ATTEMPTS:
            log.warning("going on without a chip", cause=str(error))
        time.sleep(_PAUSE_S)

    def close(self) -> None:
        self._threads.shutdown()
        with ThreadPoolExecutor(1) as thread:
            for chip in self._chips:
                thread.submit(chip.loop.run_until_complete, chip.client.close()).result()
                chip.loop.close()

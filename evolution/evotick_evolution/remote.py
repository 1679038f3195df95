"""Score genomes on a chip at the end of a socket, one trial at a time, as the paper does."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from evotick_drivers.fpta.client import FptaClient
from evotick_evolution.benches import Bench, Columns, Work
from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import Genome, Genomes
from evotick_evolution.kinds.fpta import config_of
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.chip import sense_to_volts, volts_to_command
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError


class RemoteBench(Bench, BatchController):
    def __init__(self, experiment: Experiment, url: str) -> None:
        wiring = experiment.controller.wiring()
        if wiring is None:
            raise InputError("only an fpta controller can run on a chip; leave out the chip's URL")
        self._wiring = wiring
        self._client = FptaClient(url)
        self._loop = asyncio.new_event_loop()
        # The caller's thread may be running an event loop already, as a notebook's is.
        self._thread = ThreadPoolExecutor(1, "evotick-chip")
        try:
            self._thread.submit(self._loop.run_until_complete, self._client.open()).result()
        except BaseException:
            self.close()
            raise

    def act(self, senses: Floats, dt_s: float, active: Flags) -> Floats:
        inputs = dict(zip(self._wiring.input_pins, sense_to_volts(senses[:, 0]).tolist(), strict=True))
        outputs = self._loop.run_until_complete(self._client.exchange(inputs, self._wiring.output_pins))
        return volts_to_command(np.array(outputs, np.float64)[:, None])

    def _batch_shape(self, genomes: int, trials: int) -> tuple[int, int]:
        return 1, 1

    def _run_batches(self, work: Work, batches: Sequence[tuple[Genomes, Any]]) -> list[Columns]:
        return [
            self._thread.submit(self._run_trial, work, genome, trial).result() for (genome,), trial in batches
        ]

    def _run_trial(self, work: Work, genome: Genome, trial: Any) -> Columns:
        self._loop.run_until_complete(self._client.program(config_of(genome)))
        return work(self, 1, trial)

    def close(self) -> None:
        self._thread.submit(self._loop.run_until_complete, self._client.close()).result()
        self._thread.shutdown()
        self._loop.close()

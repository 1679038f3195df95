"""A controller that is not evolved: a user's function or `Controller`."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from evotick_evolution.kinds.base import Genome, Genomes, Kind
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.functions import Batched
from evotick_sims.chip.settings import ChipSettings
from evotick_sims.trials import Trial


class Given(Kind, frozen=True, kw_only=True):
    batched: Batched

    is_abstract: ClassVar[bool] = True
    is_evolved: ClassVar[bool] = False

    @property
    def robots_per_batch(self) -> int:  # type: ignore[override]
        return self.batched.robots_per_batch()

    def initial(self, stream: np.random.Generator) -> Genome:
        return None

    def build(self, genomes: Genomes, trials: Sequence[Trial], chip: ChipSettings) -> BatchController:
        return self.batched.build(len(genomes) * len(trials))

"""An evolved controller, with all that is needed to run it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from evotick_evolution.experiment import Experiment, restored_experiment
from evotick_evolution.files import check_version, read_text, write_atomically
from evotick_evolution.kinds.base import COMMANDS, SENSES, Genome
from evotick_evolution.kinds.fpta import config_of
from evotick_evolution.settings import Overrides
from evotick_runtime.chip import Wiring
from evotick_runtime.controllers.batch import BatchOfOne
from evotick_runtime.errors import InputError
from evotick_runtime.seam import Controller

VERSION = 1
FILE_NAME = "champion.json"
MAX_FILE_BYTES = 16 * 2**20


class _Header(msgspec.Struct):
    version: int


class _Stored(_Header):
    fitness: float | None
    generation: int
    genome: str | list[float]
    experiment: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Champion:
    experiment: Experiment
    genome: Genome
    fitness: float | None = None
    """Its mean score on fresh trials when it was saved."""
    generation: int = 0

    def controller(self) -> Controller:
        kind, chip = self.experiment.controller, self.experiment.chip
        return BatchOfOne(lambda: kind.build(self.genome[None], 1, chip), SENSES, COMMANDS)

    @property
    def wiring(self) -> Wiring | None:
        return self.experiment.controller.wiring()

    @property
    def chip_config(self) -> bytes | None:
        return config_of(self.genome) if self.wiring else None

    def save(self, path: str | Path) -> None:
        genome = self.experiment.controller.stored(self.genome)
        stored = _Stored(VERSION, self.fitness, self.generation, genome, self.experiment.table())
        write_atomically(Path(path), msgspec.json.format(msgspec.json.encode(stored)) + b"\n")


def load_champion(source: str | Path | Champion, overrides: Overrides = ()) -> Champion:
    """Read a champion's file, or the one in a run folder."""
    champion = source if isinstance(source, Champion) else _read(Path(source))
    experiment = champion.experiment.changed(overrides)
    if experiment.controller != champion.experiment.controller and not champion.wiring:
        raise InputError("a champion's network cannot be changed; leave the `controller` settings out")
    stored = champion.experiment.controller.stored(champion.genome)
    return replace(champion, experiment=experiment, genome=_genome(experiment, stored, "setting"))


def _read(path: Path) -> Champion:
    path = path / FILE_NAME if path.is_dir() else path
    text = read_text(path, MAX_FILE_BYTES)
    try:
        check_version(msgspec.json.decode(text, type=_Header).version, VERSION, path)
        stored = msgspec.json.decode(text, type=_Stored)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a champion ({error}); "
            "repeating the `evolve` command on its run folder writes it again"
        ) from None
    experiment = restored_experiment(stored.experiment, path)
    return Champion(experiment, _genome(experiment, stored.genome, path), stored.fitness, stored.generation)


def _genome(experiment: Experiment, stored: str | list[float], source: object) -> Genome:
    try:
        return experiment.controller.restored(stored)
    except ValueError as error:
        raise InputError(f"{source}: the genome does not fit the controller: {error}") from None

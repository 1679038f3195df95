"""An evolved controller, with all that is needed to run it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from evotick_evolution.config import Overrides
from evotick_evolution.envs.vary import drawn_part
from evotick_evolution.kinds.base import Genome, stacked
from evotick_evolution.kinds.filters import parts_of
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.loading import changed_for_test, restored_experiment
from evotick_runtime.chip import Wiring
from evotick_runtime.controllers.batch import BatchController, BatchOfOne
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.controllers.masking import Masked
from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text
from evotick_runtime.interfaces import Body, Controller
from evotick_runtime.output import claim_file, write_atomically
from evotick_runtime.wheeled import VISION_NAMES
from evotick_sims.trials import Trial

VERSION = 1
FILE_NAME = "champion.json"
MAX_FILE_BYTES = 16 * 2**20


class _Header(msgspec.Struct):
    version: int


class _Stored(_Header):
    fitness: float | None
    generation: int
    genome: Any
    experiment: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Champion:
    """A genome with the experiment that it was evolved in. `load_champion` reads one from a file."""

    experiment: Experiment
    genome: Genome
    fitness: float | None = None
    """Its mean score on fresh trials when it was saved."""
    generation: int = 0

    @property
    def controller_genes(self) -> Genome:
        """The genome without its visual filters."""
        return parts_of(self.experiment.kind, self.genome)[1]

    @property
    def filter_genes(self) -> Genome | None:
        """Shape (120,): the visual filters' bits, if it has the panoramic camera."""
        return parts_of(self.experiment.kind, self.genome)[2]

    @property
    def needs(self) -> list[str]:
        """The sense channels that its inputs name, and then any sensors that stand in for a partly dead one."""
        names, sources = required_channels(self.experiment.controller.inputs), self.experiment.known_sources
        return list(dict.fromkeys([*names, *(each for name in names for each in sources.get(name, ()))]))

    @property
    def uses_camera(self) -> bool:
        """Whether a live run needs the panoramic camera."""
        return self.filter_genes is not None

    def with_camera(self, body: Body, seed: int) -> Body:
        """Give a body that has that camera the senses that this champion makes of its frames."""
        from evotick_runtime.perception.filtered_camera import FilteredCamera, FrameFilters

        assert self.experiment.camera
        return FilteredCamera(
            body, VISION_NAMES, FrameFilters(self.filter_genes, self.experiment.camera.mirror, seed).see
        )

    def changed(self, overrides: Overrides) -> "Champion":
        """The same controller under other settings."""
        was, experiment = self.experiment, changed_for_test(self.experiment, overrides)
        if type(experiment.controller) is not type(was.controller):
            raise InputError("a champion's kind of controller cannot be changed; leave that setting out")
        return replace(self, experiment=experiment, genome=_genome(experiment, was.kind.dump(self.genome), "setting"))

    def batch(self, trial: Trial) -> BatchController:
        """Return it as a batch of one robot, in this trial."""
        return self.experiment.kind.build(stacked([self.genome]), [trial], drawn_part(self.experiment, "chip", trial))

    def controller(self, trial: Trial | None = None) -> Controller:
        """For the tick loop. The trial decides what is random in it, such as a plastic network's first weights."""
        kind, life = self.experiment.controller, trial or Trial((self.experiment.seed,))
        return self.with_inputs(BatchOfOne(lambda: self.batch(life), kind.inputs, kind.outputs))

    def with_inputs(self, controller: Controller) -> Controller:
        """Give a controller this champion's inputs, and the dead sensors and the deadband that it was evolved with."""
        inputs, deadband = self.experiment.controller.inputs, self.experiment.known_body.deadband_share
        if list(inputs) != required_channels(inputs):
            from evotick_runtime.controllers.input_map import MappedInputs

            controller = MappedInputs(controller, inputs)
        sources = self.experiment.known_sources
        return Masked(controller, sources, deadband) if sources or deadband else controller

    def lacking_in(self, offered: Collection[str]) -> list[str]:
        """The senses that it cannot do without, and that a body with these has not got."""
        return [name for name in self.needs if name not in offered and name not in self.experiment.known_sources]

    def on_chip(self, trial: Trial | None = None) -> tuple[bytes, Wiring] | None:
        """Return the 768 bytes of configuration and the pins, if it can run on a chip."""
        return self.experiment.kind.on_chip(self.genome, trial or Trial((0,)))

    def encoded(self) -> bytes:
        """Return what `save` writes."""
        genome = self.experiment.kind.dump(self.genome)
        stored = _Stored(VERSION, self.fitness, self.generation, genome, self.experiment.table())
        return msgspec.json.format(msgspec.json.encode(stored)) + b"\n"

    def save(self, path: str | Path) -> None:
        """Write it as JSON, in place of any earlier file of that name."""
        with claim_file(Path(path), may_exist=True) as file:
            write_atomically(file, self.encoded())


def load_champion(source: str | Path | Champion, overrides: Overrides = ()) -> Champion:
    """Read a champion's file, or the one in a run folder."""
    return (source if isinstance(source, Champion) else _read(Path(source))).changed(overrides)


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


def _genome(experiment: Experiment, stored: Any, source: object) -> Genome:
    try:
        return experiment.kind.load(stored)
    except (ValueError, TypeError) as error:
        raise InputError(f"{source}: the genome does not fit the controller: {error}") from None

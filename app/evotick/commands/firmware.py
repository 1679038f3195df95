"""`firmware`: the Arduino sketch of a home-made rover."""

import re
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from evotick.commands.results import Result
from evotick_drivers.robots.rover.protocol import Identity
from evotick_evolution.firmware.description import USUAL, read_rover
from evotick_evolution.firmware.sketch import driven_sketch, lone_sketch
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_runtime.errors import InputError
from evotick_runtime.logs import log
from evotick_runtime.output import claim_folder, write_atomically


@dataclass(frozen=True)
class Firmware(Result):
    sketch: Path
    robot: Path
    """Its simulated body, for the setting `robot`."""
    description: Path
    """A copy of the one that was used."""
    runs_alone: bool


def firmware(
    description: str | Path | None = None, *, out: str | Path, champion: str | Path | Champion | None = None
) -> Firmware:
    """Write a sketch for the rover in `description`, or for a common kit, in the new folder `out`.

    The sketch obeys `run`. With a network `champion` it runs that by itself instead.
    """
    source, out = USUAL if description is None else Path(description), Path(out)
    rover, name = read_rover(source), out.resolve().name
    if not re.fullmatch(r"\w[\w.-]{0,62}", name, re.ASCII):
        raise InputError(f"Arduino names a sketch after its folder, and cannot use {name!r}; use letters, digits and _")
    if champion is None:
        identity = Identity(rover.angles_deg, rover.pulse_cm is not None)
        sketch = driven_sketch(rover, ",".join(map(str, identity.fields())))
    else:
        sketch = lone_sketch(rover, champion := load_champion(champion))
        if (model := champion.experiment.known_body.model) != "rover":
            log.warning(f"this champion was evolved for the model {model}, so the rover may crash")
    result = Firmware(out / f"{name}.ino", out / "robot.toml", out / "rover.toml", champion is not None)
    with claim_folder(out):
        write_atomically(result.description, source.read_bytes())
        write_atomically(result.robot, tomli_w.dumps(rover.robot()).encode())
        write_atomically(result.sketch, sketch.encode())
    return result

"""`export`: a network as code for a robot's own processor."""

from dataclasses import dataclass
from pathlib import Path

from evotick.commands.results import Result
from evotick_evolution.analysis.codegen.sources import source_of
from evotick_evolution.runs.champion import Champion, load_champion
from evotick_runtime.clocks import check_schedule
from evotick_runtime.output import claim_file, write_atomically


@dataclass(frozen=True)
class Exported(Result):
    file: Path
    rate_hz: float
    senses: list[str]


def export(champion: str | Path | Champion, file: str | Path, *, rate_hz: float | None = None) -> Exported:
    """Write a new .c or .py file, which is to be called at `rate_hz`: by default, the champion's live rate."""
    check_schedule(rate_hz, None)
    champion, file = load_champion(champion), Path(file)
    rate_hz = rate_hz or champion.experiment.rate_hz
    source = source_of(champion, file.suffix.lower(), rate_hz)
    with claim_file(file):
        write_atomically(file, source.encode())
    return Exported(file, rate_hz, champion.needs)

"""`sweep`, `analyse`, `export` and `listen`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evotick
from evotick.cli.common import AsJson, ChampionFile, ChipUrl, Overrides, Workers, app, show


@app.command()
def sweep(
    champion: ChampionFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: a new folder beside the champion]")] = None,
    over: Annotated[
        list[str] | None, Option(metavar="KEY=[VALUES]", help="Sweep this instead, such as robot.jitter_s=[0.1,0.3].")
    ] = None,
    keep: Annotated[float, Option(metavar="SHARE", help="How much of its fitness must remain.")] = 0.9,
    trials: Annotated[int | None, Option(metavar="N", help="At each point. [default: ten sets]")] = None,
    seed: Annotated[int, Option(metavar="N", help="Picks the trials.")] = 0,
    workers: Workers = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Score a champion against delay, lag, deadband, noise, gains, reflectance and die."""
    result = evotick.sweep(
        champion,
        out=out,
        over=over or (),
        keep=keep,
        trials=trials,
        seed=seed,
        settings=overrides or (),
        workers=workers,
    )
    show(result.to_dict(), str(result), as_json)


@app.command()
def analyse(
    champion: ChampionFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: a new folder beside the champion]")] = None,
    spice: Annotated[Path | None, Option(metavar="FILE.cir", help="Also write the whole netlist here.")] = None,
    cards: Annotated[Path | None, Option(metavar="FILE", help="SPICE models for the netlists to name.")] = None,
    keep: Annotated[float, Option(metavar="SHARE", help="How much of its fitness must remain.")] = 0.95,
    chip: ChipUrl = None,
    workers: Workers = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Reduce a champion's circuit, draw it, and write its SPICE netlists."""
    result = evotick.analyse(
        champion, out=out, spice=spice, cards=cards, keep=keep, chip=chip, settings=overrides or (), workers=workers
    )
    text = (
        f"Kept {result.kept} of {result.transistors} live transistors, {result.clamped} of them clamped.\n"
        f"Fitness went from {result.fitness:.4g} to {result.reduced_fitness:.4g}.\nReport: {result.report.resolve()}"
    )
    show(result.to_dict(), text, as_json)


@app.command()
def export(
    champion: ChampionFile,
    file: Annotated[Path, Argument(metavar="FILE.c|FILE.py", help="A new file.")],
    rate: Annotated[float | None, Option(metavar="HZ", help="How often it will be called. [default: as `run`]")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a network champion as C or Python with no dependencies."""
    result = evotick.export(champion, file, rate_hz=rate)
    show(result.to_dict(), f"Wrote {result.file}, to be called {result.rate_hz:g} times a second.", as_json)


@app.command()
def listen(
    champion: ChampionFile,
    files: Annotated[list[Path], Argument(metavar="FILE.wav...", help="One word in each.")],
    chip: ChipUrl = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Label spoken words with a champion of the voice task."""
    result = evotick.listen(champion, files, chip=chip, settings=overrides or ())
    lines = [
        f"{file}: {label} ({v:.2f} V)" for file, label, v in zip(files, result.labels, result.means_v, strict=True)
    ]
    show(result.to_dict(), "\n".join(lines), as_json)

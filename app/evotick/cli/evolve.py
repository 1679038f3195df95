"""`evolve`, `evaluate` and `demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import evotick
from evotick.cli.common import (
    AsJson,
    Cards,
    ChampionFile,
    ChipUrl,
    Dashboard,
    Overrides,
    Physics,
    Port,
    Workers,
    app,
    show,
)

if TYPE_CHECKING:
    from evotick.commands.evolve import Evolved

_VERDICTS = {True: "Solved", False: "Not solved", None: "Finished"}

Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same run. [default: 1]")]


@app.command()
def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. [default: a new one in runs]")] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Evolve a transistor-array obstacle avoider, then run it live on the emulators."""
    result = evotick.demo(out=out, seed=seed)
    live = result.run.to_dict()
    ran = f"Then it drove the emulated robot over sockets: {live['ticks']} ticks, {live['skipped']} skipped."
    show(result.to_dict(), _evolved_text(result.evolve, ran), as_json)


@app.command()
def evolve(
    task: Annotated[
        str,
        Argument(
            metavar="TASK|FILE.toml", help="avoid, homing, maze, light-switch, t-maze, predator-prey, voice, or a file."
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder.")],
    seed: Seed = None,
    generations: Annotated[int | None, Option(metavar="N", help="Give up after this many.")] = None,
    controller: Annotated[
        str | None,
        Option(metavar="KIND", help="fpta, mlp, ctrnn, plastic, modulated, fixed, routing, threshold, linear or dyna."),
    ] = None,
    search: Annotated[str | None, Option(metavar="NAME", help="default, or paper for the paper's GA.")] = None,
    start_from: Annotated[Path | None, Option("--from", metavar="DIR", help="Breed from this run.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="For voice: a folder of recordings for each word.")] = None,
    chip: Annotated[
        list[str] | None, Option(metavar="URL", help="Evolve on this chip. Repeat it to share the work.")
    ] = None,
    robot: Annotated[str | None, Option(metavar="URL", help="Evolve on this robot, in real time.")] = None,
    workers: Workers = None,
    overrides: Overrides = None,
    dashboard: Dashboard = False,
    port: Port = 0,
    as_json: AsJson = False,
) -> None:
    """Evolve a controller. The same command on the same folder resumes."""
    result = evotick.evolve(
        task,
        out=out,
        seed=seed,
        generations=generations,
        controller=controller,
        search=search,
        settings=overrides or (),
        start_from=start_from,
        data=data,
        robot=robot,
        chip=chip,
        workers=workers,
        dashboard=dashboard,
        port=port,
    )
    show(result.to_dict(), _evolved_text(result), as_json)


@app.command()
def evaluate(
    champion: ChampionFile,
    trials: Annotated[int | None, Option(metavar="N", help="[default: as many as evolution's test]")] = None,
    seed: Annotated[int, Option(metavar="N", help="Picks the trials.")] = 0,
    overrides: Overrides = None,
    trace: Annotated[Path | None, Option(metavar="FILE.csv", help="Write every step of every trial.")] = None,
    chip: ChipUrl = None,
    wire: Annotated[
        str | None, Option(metavar="HOW", help="Go through the drivers: tcp or serial in lockstep, or real-time.")
    ] = None,
    physics: Physics = None,
    cards: Cards = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Score a champion on fresh trials."""
    result = evotick.evaluate(
        champion,
        trials=trials,
        seed=seed,
        settings=overrides or (),
        trace=trace,
        chip=chip,
        wire=wire,
        physics=physics,
        cards=cards,
        workers=workers,
    )
    succeeded = "" if result.success_rate is None else f"{result.success_rate:.1%} succeeded, "
    text = (
        f"Fitness {_number(result.fitness)} over {result.trials} trials: {succeeded}"
        f"{result.crash_rate:.1%} crashed, {result.squares:.1f} squares a trial."
    )
    text += "".join(f"\nDriving {name.replace('_', ' ')}: {score:.3f}" for name, score in result.scores.items())
    show(result.to_dict(), text, as_json)


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4g}"


def _evolved_text(result: "Evolved", *more: str) -> str:
    goal = "" if result.reached is None else f" and met {result.reached:.0%} of its goal"
    crashes = "" if result.crashes is None else f" and crashed in {result.crashes}"
    lines = [
        f"{_VERDICTS[result.success]} after {result.generations} generations and {result.evaluations} evaluations.",
        f"On {result.trials} fresh trials the champion scored {_number(result.fitness)}{goal or crashes}.",
        *more,
        f"Champion: {result.champion}",
        f"Report:   {result.report.resolve()}",
    ]
    return "\n".join(lines)

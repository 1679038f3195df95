"""`evotick replay`."""

from pathlib import Path
from typing import Annotated

import typer

import evotick
from evotick.cli.common import AsJson, Port, app, show


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE.mcap", help="A recording from `run --record`.")],
    controller: Annotated[
        Path | None, typer.Option(metavar="CHAMPION", help="Run this champion on the recorded senses, and compare.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each tick.")] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Play it in a browser.")] = False,
    speed: Annotated[float, typer.Option(help="How many times faster the dashboard plays.")] = 1.0,
    port: Port = 0,
    as_json: AsJson = False,
) -> None:
    """Play back a recording, export it, or re-run a controller on it."""
    result = evotick.replay(file, controller=controller, csv=csv, dashboard=dashboard, speed=speed, port=port)
    show(result.to_dict(), str(result), as_json)

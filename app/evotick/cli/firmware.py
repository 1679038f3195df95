"""`firmware`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evotick
from evotick.cli.common import AsJson, app, show


@app.command()
def firmware(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, which gives the sketch its name.")],
    description: Annotated[
        Path | None, Argument(metavar="[FILE.toml]", help="Its pins and sensors. By default, a common kit's.")
    ] = None,
    champion: Annotated[
        Path | None, Option("--champion", metavar="CHAMPION", help="A network for the rover to run by itself.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the Arduino sketch of a home-made rover."""
    result = evotick.firmware(description, out=out, champion=champion)
    then = (
        "It drives off 3 s after it is switched on." if result.runs_alone else f"Evolve with --set robot={result.robot}"
    )
    show(result.to_dict(), f"Upload {result.sketch} with the Arduino IDE.\n{then}", as_json)

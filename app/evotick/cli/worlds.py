"""`survey` and `calibrate`: bring a real room and a real robot into the simulator."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evotick
from evotick.cli.common import AsJson, CameraUrl, Model, RobotUrl, app, show


@app.command()
def survey(
    source: Annotated[str, Argument(help="A folder of images, a table, a Sussex database or a camera's URL.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an interrupted live survey's.")],
    size: Annotated[tuple[float, float] | None, Option(metavar="X_CM Y_CM", help="The room, for a camera.")] = None,
    step: Annotated[float, Option(metavar="CM", help="The grid, for a camera.")] = 5.0,
    mirror: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Give what would be found, such as sky_px=58.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Build a sampled visual world from real panoramas."""
    result = evotick.survey(source, out=out, mirror=mirror or (), size_cm=size, step_cm=step)
    lines = [
        f"{result.images} images on a grid of {result.grid[0]} x {result.grid[1]} points.",
        f"Mirror: {result.mirror or 'none, as the images are unwrapped'}",
        f"Check that ahead is in the middle and up is up: {result.preview.resolve()}",
        f"Then give the room's arena in {result.experiment}, and evolve that file.",
    ]
    show(result.to_dict(), "\n".join(lines), as_json)


@app.command()
def calibrate(
    recording: Annotated[Path, Argument(metavar="FILE.mcap", help="A recording, or with --drive a new one.")],
    out: Annotated[Path, Option(metavar="FILE.toml", help="A new experiment file, for `evolve`.")],
    task: Annotated[str, Option(metavar="TASK|FILE.toml", help="What that experiment starts from.")] = "avoid",
    drive: Annotated[bool, Option("--drive", help="First record a short drive in front of a flat wall.")] = False,
    robot: RobotUrl = None,
    camera: CameraUrl = None,
    model: Model = None,
    emulated: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Hide a fault in the emulated robot.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Estimate a robot's delay, lag, deadband, wheel gains and sensor noise."""
    result = evotick.calibrate(
        recording, out=out, task=task, model=model, drive=drive, robot=robot, camera=camera, emulated=emulated or ()
    )
    lines = [f"{key} = {value}" for key, value in result.settings.items()]
    lines += [f"vary.{key} = {spread}" for key, spread in result.vary.items()]
    lines += [f"{key} is not determined: {reason}" for key, reason in result.unknown.items()]
    show(result.to_dict(), "\n".join([*lines, f"Wrote {result.experiment}."]), as_json)

"""What every command shares: the application, `--json` and the way results are printed."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Evolve robot controllers in a fast simulator, then run them live.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one line of JSON.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as robot.delay_s=0.6.")
]
ChampionFile = Annotated[Path, typer.Argument(metavar="CHAMPION", help="A champion.json, or its run folder.")]
RobotUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="tcp://host:port or serial:///dev/... with ?model=; ros2://; or your own module:Class."
    ),
]
ChipUrl = Annotated[str | None, typer.Option(metavar="URL", help="tcp://host:port of a transistor array.")]
CameraUrl = Annotated[str | None, typer.Option(metavar="URL", help="http://... of an MJPEG stream.")]
Model = Annotated[
    str | None,
    typer.Option(help="thymio, turtlebot3, epuck2, rover, kjunior, khepera, koala or epuck, where no URL says which."),
]
Physics = Annotated[str | None, typer.Option(metavar="NAME", help="mujoco puts the emulated robot in MuJoCo.")]
Cards = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Put the emulated chip in ngspice, with these models.")
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Processes to use. [default: one for each core]")]
Dashboard = Annotated[bool, typer.Option("--dashboard", help="Watch in a browser.")]
Port = Annotated[int, typer.Option(metavar="N", help="The dashboard's port; 0 takes any free one.")]


def show(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a result on stdout, for a program or for a person."""
    print(json.dumps(result, default=str, allow_nan=False) if as_json else text, flush=True)

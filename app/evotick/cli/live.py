"""`evotick run`, `evotick emulate` and `evotick check`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evotick.cli.common import AsJson, Overrides, app, show
from evotick_runtime.errors import DeviceError

if TYPE_CHECKING:
    from evotick_runtime.stopping import StopRequest

RobotUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="tcp://host:port or serial:///dev/..., with ?model= unless a K-Junior."),
]
ChipUrl = Annotated[str | None, typer.Option(metavar="URL", help="tcp://host:port of a transistor array.")]
CameraUrl = Annotated[str | None, typer.Option(metavar="URL", help="http://... of an MJPEG stream.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds the emulators' start, noise and faults.")]
Model = Annotated[str | None, typer.Option(help="The robot to emulate: kjunior, khepera, koala or epuck.")]
Faults = Annotated[
    list[str] | None,
    typer.Option(
        "--fault",
        metavar="NAME=VALUE",
        help="Spoil the emulators' links: wifi; latency_s, jitter_s or stall_s in seconds; "
        "stall, split, garble or disconnect as a chance for each reply.",
    ),
]


@app.command()
def run(
    champion: Annotated[Path, typer.Argument(metavar="CHAMPION", help="A champion.json, or its run folder.")],
    robot: RobotUrl = None,
    chip: ChipUrl = None,
    camera: CameraUrl = None,
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="Ticks a second; 10 by default, or 5 with a camera.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Without this, it runs until Ctrl-C.")
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE.mcap", help="Record every tick.")] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Watch in a browser.")] = False,
    port: Annotated[int, typer.Option(help="The dashboard's port; 0 takes any free one.")] = 0,
    realtime: Annotated[bool, typer.Option("--realtime", help="Tick at real-time priority (Linux).")] = False,
    model: Model = None,
    seed: Seed = None,
    faults: Faults = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Run a champion in real time. Devices that are given no URL are emulated."""
    with _until_signalled() as stop:
        from evotick import live

        summary = live.run(
            champion,
            robot=robot,
            chip=chip,
            camera=camera,
            rate_hz=rate,
            seconds=seconds,
            record=record,
            dashboard=dashboard,
            port=port,
            realtime=realtime,
            model=model,
            seed=seed,
            faults=faults or (),
            overrides=overrides or (),
            stop=stop,
        )
    show(summary.to_dict(), str(summary), as_json)
    if summary.fault:
        raise DeviceError(f"the run ended in a fault: {summary.fault}")


@app.command()
def emulate(
    task: Annotated[str, typer.Argument(metavar="[TASK]", help="A task, or an experiment's file.")] = "avoid",
    model: Model = None,
    lockstep: Annotated[
        bool, typer.Option("--lockstep", help="Take one trial step for each drive command.")
    ] = False,
    serial: Annotated[bool, typer.Option("--serial", help="Put the robot on a pseudo-terminal.")] = False,
    seed: Seed = None,
    faults: Faults = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Serve a robot, a chip and a camera on free loopback ports until interrupted."""

    def announce(urls: Mapping[str, str], _body: object) -> None:
        show(urls, "\n".join(f"{device:7}{url}" for device, url in urls.items()), as_json)

    with _until_signalled() as stop:
        from evotick import emulation, emulator_host
        from evotick_runtime.blocking import run_blocking

        emulators = emulation.emulate(
            task,
            overrides=overrides or (),
            seed=seed,
            model=model,
            lockstep=lockstep,
            serial=serial,
            faults=faults or (),
        )

        async def serve_here() -> None:
            async with stop.interrupting():
                await emulator_host.serve(emulators.setup, announce)

        run_blocking(serve_here())


@app.command()
def check(
    robot: RobotUrl = None,
    chip: ChipUrl = None,
    camera: CameraUrl = None,
    faults: Faults = None,
    as_json: AsJson = False,
) -> None:
    """Test devices without moving them, and say which rate they allow. Reprograms the chip."""
    from evotick import checking

    checkup = checking.check(robot=robot, chip=chip, camera=camera, faults=faults or ())
    show(checkup.to_dict(), str(checkup), as_json)
    if not checkup.ok:
        failed = [
            f"{device}: {finding.problem}" for device, finding in checkup.findings.items() if finding.problem
        ]
        raise DeviceError("; ".join(failed)) if as_json else typer.Exit(1)


@contextmanager
def _until_signalled() -> Iterator["StopRequest"]:
    """For these commands a signal is the ordinary way to finish, so it is no error."""
    from evotick_runtime.logs import show_progress
    from evotick_runtime.signals import catching_signals
    from evotick_runtime.stopping import StopRequest

    show_progress()
    stop = StopRequest()
    with catching_signals(stop.request, takes_charge=True):
        yield stop

"""`run`, `adapt`, `emulate` and `check`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evotick
from evotick.cli.common import (
    AsJson,
    CameraUrl,
    Cards,
    ChampionFile,
    ChipUrl,
    Dashboard,
    Model,
    Overrides,
    Physics,
    Port,
    RobotUrl,
    app,
    show,
)
from evotick_runtime.errors import DeviceError, InputError

if TYPE_CHECKING:
    from evotick_runtime.process.stopping import StopRequest

Rate = Annotated[float | None, typer.Option(metavar="HZ", help="Ticks a second; 10 by default, or 5 with a camera.")]
Seconds = Annotated[float | None, typer.Option(metavar="S", help="Without this, it runs until Ctrl-C.")]
Record = Annotated[Path | None, typer.Option(metavar="FILE.mcap", help="Record every tick.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds the emulators' start, noise and faults.")]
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
    champion: ChampionFile,
    robot: RobotUrl = None,
    chip: ChipUrl = None,
    camera: CameraUrl = None,
    rate: Rate = None,
    seconds: Seconds = None,
    record: Record = None,
    dashboard: Dashboard = False,
    port: Port = 0,
    listen: Annotated[
        Path | None, typer.Option(metavar="CHAMPION", help="A voice champion that picks who drives.")
    ] = None,
    other: Annotated[Path | None, typer.Option(metavar="CHAMPION", help="Who drives after its second word.")] = None,
    sound: Annotated[
        str | None, typer.Option(metavar="FILE|-", help="What it hears; - is 16-bit mono PCM on stdin.")
    ] = None,
    sound_rate: Annotated[int, typer.Option(metavar="HZ", help="The sample rate on stdin.")] = 16_000,
    recover: Annotated[
        bool, typer.Option("--recover", help="Look for faults in the robot, and make up for them.")
    ] = False,
    realtime: Annotated[bool, typer.Option("--realtime", help="Tick at real-time priority (Linux).")] = False,
    model: Model = None,
    seed: Seed = None,
    faults: Faults = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Run a champion in real time. Devices that are given no URL are emulated."""
    with _until_signalled() as stop:
        voice = None
        if listen and other and sound:
            voice = evotick.VoiceControl(listen, other, sound, sound_rate)
        elif listen or other or sound:
            raise InputError("voice control takes --listen, --other and --sound together")
        summary = evotick.run(
            champion,
            robot=robot,
            chip=chip,
            camera=camera,
            rate_hz=rate,
            seconds=seconds,
            record=record,
            dashboard=dashboard,
            port=port,
            voice=voice,
            recover=recover,
            realtime=realtime,
            model=model,
            seed=seed,
            faults=faults or (),
            settings=overrides or (),
            stop=stop,
        )
    show(summary.to_dict(), str(summary), as_json)
    _raise_fault(summary.fault)


@app.command()
def adapt(
    champion: ChampionFile,
    schedule: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="What changes, and when.")] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Save what it learns here, and continue from that.")
    ] = None,
    recover: Annotated[bool, typer.Option(help="Look for faults in the robot, and make up for them.")] = True,
    fast: Annotated[
        bool, typer.Option("--fast", help="Do not wait for real time. One trial's length by default.")
    ] = False,
    robot: RobotUrl = None,
    camera: CameraUrl = None,
    rate: Rate = None,
    seconds: Seconds = None,
    record: Record = None,
    dashboard: Dashboard = False,
    port: Port = 0,
    seed: Seed = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Run a champion while it learns and its world changes, and score it."""
    with _until_signalled() as stop:
        result = evotick.adapt(
            champion,
            robot=robot,
            camera=camera,
            schedule=schedule,
            state=state,
            recover=recover,
            fast=fast,
            rate_hz=rate,
            seconds=seconds,
            record=record,
            dashboard=dashboard,
            port=port,
            seed=seed,
            settings=overrides or (),
            stop=stop,
        )
    show(result.to_dict(), str(result), as_json)
    _raise_fault(result.run.fault)


def _raise_fault(fault: str | None) -> None:
    if fault:
        raise DeviceError(f"the run ended in a fault: {fault}")


@app.command()
def emulate(
    task: Annotated[str, typer.Argument(metavar="[TASK]", help="A task, or an experiment's file.")] = "avoid",
    model: Model = None,
    lockstep: Annotated[bool, typer.Option("--lockstep", help="Take one trial step for each drive command.")] = False,
    serial: Annotated[bool, typer.Option("--serial", help="Put the robot on a pseudo-terminal.")] = False,
    port: Annotated[int, typer.Option(metavar="N", help="The robot's TCP port; 0 takes any free one.")] = 0,
    physics: Physics = None,
    cards: Cards = None,
    seed: Seed = None,
    faults: Faults = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Serve a robot, a chip and a camera on free loopback ports until interrupted."""

    def announce(urls: Mapping[str, str], _body: object) -> None:
        show(urls, "\n".join(f"{device:7}{url}" for device, url in urls.items()), as_json)

    with _until_signalled() as stop:
        from evotick.devices import emulator_host
        from evotick_runtime.process.blocking import run_blocking

        emulators = evotick.emulate(
            task,
            settings=overrides or (),
            seed=seed,
            model=model,
            lockstep=lockstep,
            serial=serial,
            physics=physics,
            cards=cards,
            port=port,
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
    checkup = evotick.check(robot=robot, chip=chip, camera=camera, faults=faults or ())
    show(checkup.to_dict(), str(checkup), as_json)
    if not checkup.ok:
        failed = [f"{device}: {finding.problem}" for device, finding in checkup.findings.items() if finding.problem]
        raise DeviceError("; ".join(failed)) if as_json else typer.Exit(1)


@contextmanager
def _until_signalled() -> Iterator["StopRequest"]:
    """For these commands a signal is the ordinary way to finish, so it is no error."""
    from evotick_runtime.logs import show_progress
    from evotick_runtime.process.signals import catching_signals
    from evotick_runtime.process.stopping import StopRequest

    show_progress()
    stop = StopRequest()
    with catching_signals(stop.request, takes_charge=True):
        yield stop

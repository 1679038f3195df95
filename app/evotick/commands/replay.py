"""`replay`: check a recording, export it, show it, or run a controller on it."""

import asyncio
import math
import os
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evotick.dashboard.playback import Playback
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import ControlFunction, Controller, Tick, as_controller
from evotick_runtime.process.blocking import run_blocking
from evotick_runtime.recording.export import csv_table
from evotick_runtime.recording.reader import Recording
from evotick_runtime.recording.rerun import Comparison, Rerun

if TYPE_CHECKING:
    from evotick_evolution.runs.champion import Champion

FilePath = str | os.PathLike[str]


@dataclass
class Replay:
    """What a recording holds."""

    ticks: int = 0
    seconds: float = 0.0
    skipped: int = 0
    faults: int = 0
    stale: int = 0
    """Ticks on which some sense was stale."""
    dropped: int = 0
    """Ticks that ran but are not in the file, because the disk stalled."""
    truncated: bool = False
    ending: str | None = None
    controller: Comparison | None = None

    def add(self, tick: Tick, rate_hz: float) -> None:
        self.ticks += 1
        self.seconds = (tick.index + 1) / rate_hz
        self.skipped += tick.skipped
        self.faults += tick.fault is not None
        self.stale += bool(tick.stale)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [
            f"{self.ticks} ticks in {self.seconds:g} s, {self.skipped} skipped, "
            f"{self.faults} with a fault, {self.stale} with a stale sense",
            self.ending is not None and f"ending: {self.ending!r}",
            self.dropped and f"{self.dropped} more ticks ran but were not recorded",
            self.truncated and "truncated: the file was cut short, and was read up to the cut",
            self.controller,
        ]
        return "\n".join(str(line) for line in lines if line)


def replay(
    path: FilePath,
    *,
    controller: "Controller | ControlFunction | Champion | FilePath | None" = None,
    csv: FilePath | None = None,
    dashboard: bool = False,
    speed: float = 1.0,
    port: int = 0,
) -> Replay:
    """Read a recording flat out or, with `dashboard`, at `speed` times its own pace.

    `controller`, which may be a champion or its path, is run on the recorded senses.
    """
    if not 0 < speed < math.inf:
        raise InputError(f"speed must be a positive number, such as 2 for twice as fast, not {speed:g}")
    recording = Recording(path)
    rerun = None if controller is None else Rerun(_load(controller, recording), recording.info)
    playback = Playback(recording.info, speed, port) if dashboard else None
    extra_inner = rerun.inner_names if rerun else []
    with nullcontext() if csv is None else csv_table(recording, Path(csv), extra_inner) as add_row:
        return run_blocking(_play(recording, rerun, add_row, playback))


async def _play(
    recording: Recording, rerun: Rerun | None, add_row: Callable[[Tick], object] | None, playback: Playback | None
) -> Replay:
    result = Replay(controller=rerun.comparison if rerun else None)
    async with AsyncExitStack() as stack:
        if rerun:
            await stack.enter_async_context(rerun)
        if playback:
            await stack.enter_async_context(playback)
        for recorded in recording:
            tick = await rerun.step(recorded) if rerun else recorded
            result.add(tick, recording.info.rate_hz)
            if add_row:
                add_row(tick)
            if playback:
                await playback.show(tick)
            await asyncio.sleep(0)  # Lets Ctrl-C in.
    return replace(result, dropped=recording.dropped_ticks, truncated=recording.truncated, ending=recording.ending)


def _load(controller: "Controller | ControlFunction | Champion | FilePath", recording: Recording) -> Controller:
    if isinstance(controller, Controller) or callable(controller):
        return as_controller(controller)
    from evotick.commands.recovery import as_recorded
    from evotick_evolution.adaptation.learner import LEARNING, LIFE, Learned, Learner
    from evotick_evolution.config import checked
    from evotick_evolution.envs.scenario import Seed
    from evotick_evolution.runs.champion import Champion, load_champion
    from evotick_sims.trials import Trial

    if not isinstance(controller, str | os.PathLike | Champion):
        raise InputError(f"{controller!r} is not a champion, a Controller or a function")
    champion = load_champion(controller if isinstance(controller, Champion) else Path(controller))
    scene = recording.info.scene
    recorded = {channel.name for channel in recording.info.senses}
    if missing := champion.lacking_in(recorded):
        raise InputError(
            f"{recording.path} lacks {', '.join(missing)}, which the champion needs; "
            "use a recording of the same kind of robot"
        )
    seed = checked(scene.get("seed", champion.experiment.seed), Seed, recording.path)
    if {LIFE, LEARNING} <= recorded:
        learned = checked(scene["learned"], Learned, recording.path) if scene.get("learned") else None
        controller = champion.with_inputs(Learner(champion, seed, learned))
    else:
        controller = champion.controller(Trial((seed,)))
    return as_recorded(controller, champion.experiment, recording)

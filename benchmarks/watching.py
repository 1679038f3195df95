"""What watching costs a run: `python benchmarks/watching.py [--seconds S] [--ticks N]` prints JSON."""

import argparse
import asyncio
import json
import math
import multiprocessing
import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import psutil
from websockets.asyncio.client import connect

from evotick.commands.replay import replay
from evotick_runtime.clocks import VirtualClock
from evotick_runtime.interfaces import Body, Clock, Command, Observation, Reading, RunInfo, Tick
from evotick_runtime.loop import run_loop
from evotick_runtime.recording.writer import Recorder
from evotick_runtime.telemetry.observer import Telemetry
from evotick_runtime.wheeled import IR_CHANNELS, WHEEL_CHANNELS

RATE_HZ = 10
FRAME_BYTES = 20_000  # Four times the real camera's, so the stalled viewer's buffers fill within a second.


class StandIn(Body):
    """Gives as much data as a robot with a chip, and costs nothing itself."""

    senses, commands = IR_CHANNELS, WHEEL_CHANNELS

    def __init__(self, jpeg: bytes | None = None) -> None:
        self._jpeg = jpeg

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock

    async def sense(self) -> Mapping[str, Reading]:
        now_s = self._clock.now_s()
        self._level = abs(math.sin(now_s))
        return {channel.name: Reading(self._level, now_s) for channel in self.senses}

    async def drive(self, command: Command) -> None:
        pass

    def inspect(self) -> Mapping[str, float]:
        names = ("x_cm", "y_cm", "heading_deg", *(f"pin_{pin}_v" for pin in range(8)))
        return dict.fromkeys(names, self._level)

    def take_jpeg(self) -> bytes | None:
        return self._jpeg


def steer(seen: Observation) -> Command:
    return {"left": 1 - seen["ir_right"], "right": 1 - seen["ir_left"]}


class Audience:
    """Viewers in another process, all connected before the first tick. One of them never reads."""

    def __init__(self, telemetry: Telemetry, viewers: int) -> None:
        self._telemetry = telemetry
        self._viewers = viewers
        self.ticks_received: list[int] = []

    async def start(self, info: RunInfo, request_stop: Callable[[], None]) -> None:
        server = self._telemetry.server
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._watching = self._pool.submit(_watch, server.port, self._viewers)
        while server.viewer_count < self._viewers and not self._watching.done():
            await asyncio.sleep(0.05)

    def observe(self, tick: Tick) -> None:
        pass

    async def close(self, ending: str) -> None:
        with self._pool:
            self.ticks_received = await asyncio.wrap_future(self._watching)


def _watch(port: int, viewers: int) -> list[int]:
    url = f"ws://127.0.0.1:{port}/telemetry"

    async def count_ticks() -> int:
        async with connect(url, proxy=None, ping_interval=None) as viewer:
            return sum([msgspec.msgpack.decode(data)["type"] == "tick" async for data in viewer])

    async def watch_all() -> list[int]:
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        narrow.connect(("127.0.0.1", port))
        stalled = await connect(url, sock=narrow, ping_interval=None)
        stalled.transport.pause_reading()
        return await asyncio.gather(*(count_ticks() for _ in range(viewers - 1)))

    return asyncio.run(watch_all())


def measure_timing(path: Path, seconds: float, viewers: int) -> dict[str, Any]:
    """A real-time run with a camera, recorded and watched."""
    telemetry = Telemetry()
    audience = Audience(telemetry, viewers)
    observers = [Recorder(path), telemetry, audience]
    body = StandIn(os.urandom(FRAME_BYTES))
    summary = asyncio.run(run_loop(body, steer, rate_hz=RATE_HZ, seconds=seconds, observers=observers))
    return {
        "viewers": viewers,
        "ticks": summary.ticks,
        "skipped": summary.skipped,
        "lateness_ms": summary.lateness.to_ms(),
        "ticks_recorded": replay(path).ticks,
        "viewers_with_every_tick": audience.ticks_received.count(summary.ticks),
    }


def measure_memory(path: Path, ticks: int) -> dict[str, Any]:
    """A virtual-time run, recorded, with two viewers. Compares the end with a fifth of the way in."""
    samples = []

    def sample_and_steer(seen: Observation) -> Command:
        if round(seen.t_s * RATE_HZ) in (ticks // 5, ticks - 1):
            while recorder.backlog_bytes:  # What is on its way to the disk is not growth.
                time.sleep(0.01)
            samples.append((psutil.Process().memory_info().rss, sys.getallocatedblocks()))
        return steer(seen)

    recorder, telemetry = Recorder(path), Telemetry()
    observers = [recorder, telemetry, Audience(telemetry, viewers=2)]
    clock = VirtualClock()
    asyncio.run(run_loop(StandIn(), sample_and_steer, rate_hz=RATE_HZ, clock=clock, ticks=ticks, observers=observers))
    (early_bytes, early_objects), (late_bytes, late_objects) = samples
    return {
        "ticks": ticks,
        "ticks_dropped": recorder.dropped_ticks,
        "growth_mb": round((late_bytes - early_bytes) / 1e6, 2),
        "growth_objects": late_objects - early_objects,
        "file_bytes_per_tick": path.stat().st_size // ticks,
    }


def measure_replay(path: Path) -> dict[str, Any]:
    began_s = time.perf_counter()
    ticks = replay(path).ticks
    return {"ticks": ticks, "ticks_per_s": round(ticks / (time.perf_counter() - began_s))}


def measure(seconds: float = 30.0, ticks: int = 1_000_000, viewers: int = 50) -> dict[str, Any]:
    """The default million ticks take about 1 GB of temporary disk space."""
    with tempfile.TemporaryDirectory() as folder:
        return {
            "timing": measure_timing(Path(folder, "real.mcap"), seconds, viewers),
            "memory": measure_memory(Path(folder, "virtual.mcap"), ticks),
            "replay": measure_replay(Path(folder, "virtual.mcap")),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30.0, help="length of the real-time run")
    parser.add_argument("--ticks", type=int, default=1_000_000, help="length of the virtual-time run")
    print(json.dumps(measure(**vars(parser.parse_args()))))

"""A recording, shown in the dashboard at its own pace."""

import asyncio
import sys

from evotick.dashboard import dashboard_observer
from evotick_runtime.interfaces import RunInfo, Tick
from evotick_runtime.process.stopping import StopRequest


class Playback:
    """Paces ticks into the dashboard. After its stop button, the rest are read flat out and unseen."""

    def __init__(self, info: RunInfo, speed: float, port: int) -> None:
        self._telemetry = dashboard_observer(port, mode="replay")
        self._info = info
        self._speed = speed
        self._stop = StopRequest()
        self._began_s: float | None = None

    async def __aenter__(self) -> None:
        await self._telemetry.start(self._info, self._stop.request)

    async def __aexit__(self, error_type: object, error: BaseException | None, _: object) -> None:
        await self._telemetry.close((str(error) or "interrupted") if error else "the end of the recording")

    async def show(self, tick: Tick) -> None:
        if self._stop.reason is None:
            await self._wait_for(tick)
        if self._stop.reason is None:
            self._telemetry.observe(tick)
        elif not self._telemetry.server.closed:
            await self._telemetry.close(self._stop.reason)

    async def _wait_for(self, tick: Tick) -> None:
        loop = asyncio.get_running_loop()
        if self._began_s is None:
            print("The replay begins when you open the dashboard.", file=sys.stderr, flush=True)
            while not self._telemetry.server.watched.is_set():
                await asyncio.sleep(0.05)
            self._began_s = loop.time()
        async with self._stop.interrupting():
            await asyncio.sleep(self._began_s + tick.observation.t_s / self._speed - loop.time())

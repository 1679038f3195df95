"""Follow an MJPEG stream, and keep only its newest whole frame."""

import asyncio
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import aiohttp
import numpy as np
from numpy.typing import NDArray
from yarl import URL

from evotick_drivers.camera.splitter import FrameSplitter
from evotick_drivers.transport.address import without_secrets
from evotick_drivers.transport.backoff import Backoff
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import FRAME_CHANNEL, Body, Channel, Clock, Command, Reading
from evotick_runtime.logs import log
from evotick_runtime.perception.jpeg import decode_frame, frame_size
from evotick_runtime.process.stopping import cancel_all

MAX_PIXELS = 4096 * 4096
FIRST_FRAME_S = 5.0
_FIRST_RETRIES_S = 0.3


@dataclass(frozen=True)
class Frame:
    number: int
    """Counts every frame that came, from 1, so a gap is frames that nobody read."""
    jpeg: bytes
    grey: NDArray[np.uint8]
    """Shape (height, width)."""
    taken_s: float
    """When it arrived. The camera's own delay cannot be seen from here."""


class Camera(Body):
    """A body with no commands. Its one sense is the newest frame's number, which goes stale with it."""

    commands = ()

    def __init__(self, url: str, *, max_age_s: float | None = None, silence_s: float = 2.0) -> None:
        """A stream that brings no whole frame for `silence_s` is opened again."""
        parsed = _parse(url)
        self._url, self._name = parsed.with_user(None), f"the camera at {without_secrets(url)}"
        self._login = (parsed.user or "", parsed.password or "") if parsed.user or parsed.password else None
        self._silence_s = silence_s
        self._follower: asyncio.Task[None] | None = None
        self._arrival = asyncio.Event()
        self._sensed: Frame | None = None
        self._untaken_jpeg: bytes | None = None
        self.senses = (Channel(FRAME_CHANNEL, low=0.0, max_age_s=max_age_s),)
        self.newest: Frame | None = None
        self.received = 0
        self.skipped = 0
        self.damaged = 0

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock
        self._started: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._follower = asyncio.create_task(self._follow())
        await asyncio.wait([self._started, self._follower], return_when=asyncio.FIRST_COMPLETED)
        if self._follower.done():
            await self.close()  # Raises what ended it.

    async def close(self) -> None:
        follower, self._follower = self._follower, None
        if follower is not None:
            await cancel_all(follower)

    async def frame_after(self, number: int) -> Frame:
        """Wait for a frame with a higher number."""
        while self.newest is None or self.newest.number <= number:
            self._arrival.clear()
            await self._arrival.wait()
        return self.newest

    def age_s(self) -> float:
        return self._clock.now_s() - self.newest.taken_s if self.newest else float("inf")

    async def sense(self) -> Mapping[str, Reading]:
        frame = self.newest
        if frame is None:
            return {}
        if frame is not self._sensed:
            self.skipped += frame.number - self._sensed.number - 1 if self._sensed else 0
            self._sensed, self._untaken_jpeg = frame, frame.jpeg
        return {FRAME_CHANNEL: Reading(float(frame.number), frame.taken_s)}

    async def drive(self, command: Command) -> None:
        pass

    def take_jpeg(self) -> bytes | None:
        jpeg, self._untaken_jpeg = self._untaken_jpeg, None
        return jpeg

    def inspect(self) -> Mapping[str, float]:
        return {"camera_skipped": self.skipped, "camera_damaged": self.damaged}

    async def _follow(self) -> None:
        backoff, give_up_s = Backoff(), time.monotonic() + _FIRST_RETRIES_S
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), auto_decompress=False) as session:
            while True:
                before = self.newest
                cause = await self._read_stream(session)
                if not self._started.done() and time.monotonic() >= give_up_s:
                    raise DeviceError(
                        f"no frame from {self._name}: {cause}. "
                        "Check the address; mjpg-streamer's ends in /?action=stream"
                    )
                if self.newest is not before:
                    log.info("opening the camera's stream again", cause=cause)
                    backoff.reset()
                await asyncio.sleep(backoff.next_delay_s())

    async def _read_stream(self, session: aiohttp.ClientSession) -> str:
        """Take frames for as long as they come, and return why they stopped."""
        splitter = FrameSplitter()
        try:
            async with asyncio.timeout(FIRST_FRAME_S) as patience, await self._request(session) as response:
                if response.status != 200:
                    return f"it answered {response.status} {response.reason}"
                async for chunk in response.content.iter_any():
                    if await self._keep_newest(splitter.feed(chunk)):
                        patience.reschedule(asyncio.get_running_loop().time() + self._silence_s)
        except TimeoutError:
            return "no whole JPEG image came in time"
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            return getattr(error, "strerror", None) or f"the stream broke ({type(error).__name__})"
        return "the stream ended"

    async def _request(self, session: aiohttp.ClientSession) -> aiohttp.ClientResponse:
        """The password goes in the clear, as Basic sends it, only to a camera that does not offer Digest."""
        if self._login is None:
            return await session.get(self._url, allow_redirects=False)
        digest = aiohttp.DigestAuthMiddleware(*self._login)
        response = await session.get(self._url, allow_redirects=False, middlewares=(digest,))
        challenges = response.headers.getall("WWW-Authenticate", ())
        if response.status == 200 or any(each.lower().startswith("digest") for each in challenges):
            return response
        response.close()
        basic = {"Authorization": aiohttp.encode_basic_auth(*self._login)}
        return await session.get(self._url, allow_redirects=False, headers=basic)

    async def _keep_newest(self, jpegs: list[bytes]) -> bool:
        arrived_s = self._clock.now_s()
        first = self.received + 1
        self.received += len(jpegs)
        for number, jpeg in reversed(list(enumerate(jpegs, first))):
            try:
                # In a thread, as a large frame takes long enough to make a tick late.
                self.newest = Frame(number, jpeg, await asyncio.to_thread(_decode, jpeg), arrived_s)
            except ValueError:
                self.damaged += 1
                continue
            if not self._started.done():
                self._started.set_result(None)
            self._arrival.set()
            return True
        return False


class LockstepCamera(Camera):
    """For an emulator that sends one frame for each step: every `sense` waits for the next."""

    async def sense(self) -> Mapping[str, Reading]:
        frame = await self.frame_after(self._sensed.number if self._sensed else 0)
        self.newest = replace(frame, taken_s=self._clock.now_s())
        return await super().sense()


def _decode(jpeg: bytes) -> NDArray[np.uint8]:
    if math.prod(frame_size(jpeg)) > MAX_PIXELS:
        raise ValueError("the frame is too large")
    return decode_frame(jpeg, "GRAY")[:, :, 0]


def _parse(url: str) -> URL:
    shown = repr(without_secrets(url))
    if re.match(r"\w+://[^/?#]*[/?#].*@", url):  # It would name another host than the one that was meant.
        raise InputError(f"{shown} has an @ after a /, ? or #; in a login, write those as %40, %2F, %3F and %23")
    try:
        parsed = URL(url)
    except ValueError:
        parsed = URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or ":" in (parsed.user or ""):
        raise InputError(f"{shown} is not a camera URL; write it like http://192.168.1.20:8080/?action=stream")
    return parsed

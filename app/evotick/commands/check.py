"""Test devices without moving anything, and work out the rate that their links can hold."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from evotick.commands.run import CAMERA_RATE_HZ
from evotick.devices.emulation import AnyFaults, as_faults, emulate
from evotick_drivers.camera.client import Camera
from evotick_drivers.fpta.client import FptaClient
from evotick_drivers.fpta.passthrough import TOLERANCE_V, pass_through_errors_v
from evotick_drivers.robots.client import Robot
from evotick_drivers.transport.faults import Faults
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.interfaces import Body, Reading
from evotick_runtime.process.blocking import blocking
from evotick_runtime.safety import check_channels, check_reading, hold_s, max_rate_hz
from evotick_runtime.summary import Durations

ROUND_TRIPS = 40
HEADROOM = 0.8
"""The share of a tick that the devices may take."""
_PAUSE_S = 0.01  # Back to back, round trips read several times faster than they do in a tick.
_MAX_FAILURES = 5
_BODY_PERIOD_S = 0.1
_WATCH_S, _FRAME_TIMEOUT_S, _SENSE_TIMEOUT_S = 1.0, 3.0, 30.0


@dataclass
class Finding:
    """What was learnt of one device."""

    facts: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    tick_s: float = 0.0
    """How much of each tick the device takes, at worst."""
    max_rate_hz: float = math.inf
    """Above this its readings would go stale."""


@dataclass(frozen=True)
class Checkup:
    findings: Mapping[str, Finding]

    @property
    def ok(self) -> bool:
        return not any(finding.problem for finding in self.findings.values())

    @property
    def max_rate_hz(self) -> float | None:
        """The robot and the chip take turns within a tick. A camera takes no time from it."""
        tick_s = sum(finding.tick_s for finding in self.findings.values())
        rate_hz = min(HEADROOM / tick_s if tick_s else math.inf, *(each.max_rate_hz for each in self.findings.values()))
        return float(f"{rate_hz:.2g}") if rate_hz < math.inf and self.ok else None

    def to_dict(self) -> dict[str, Any]:
        devices = {
            device: {"ok": not finding.problem, "problem": finding.problem, **finding.facts}
            for device, finding in self.findings.items()
        }
        return {"ok": self.ok, "max_rate_hz": self.max_rate_hz, **devices}

    def __str__(self) -> str:
        lines = []
        for device, finding in self.findings.items():
            lines.append(f"{device}: {f'FAILED: {finding.problem}' if finding.problem else 'ok'}")
            lines += [f"  {name}: {_plain(value)}" for name, value in finding.facts.items()]
        if self.max_rate_hz:
            lines.append(f"These links can hold about {self.max_rate_hz:g} Hz.")
        return "\n".join(lines)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {number:.3g}" for name, number in value.items())
    return str(value)


async def check_async(
    *, robot: str | Body | None = None, chip: str | None = None, camera: str | None = None, faults: AnyFaults = ()
) -> Checkup:
    """Check the devices at these URLs, or with none, the emulators. The chip is left reprogrammed.

    `robot` may be a `Body`, which is started and read, and never driven.
    """
    if robot is None and chip is None and camera is None:
        async with emulate(faults=faults) as emulators:
            return await check_async(robot=emulators.robot, chip=emulators.chip, camera=emulators.camera)
    if as_faults(faults) != Faults():
        raise InputError("faults are injected by emulators; leave out either the faults or the URLs")
    if not isinstance(robot, str | Body | None):
        raise InputError(f"the robot must be a URL or an instance of a Body, not {robot!r}")
    # All the URLs are read before any device is touched.
    probes: dict[str, tuple[Callable[[Any, Finding], Awaitable[None]], Any]] = {
        "robot": (_probe_robot, Robot(robot)) if isinstance(robot, str) else (_probe_body, robot),
        "chip": (_probe_chip, None if chip is None else FptaClient(chip, timeout_s=1.0)),
        "camera": (_probe_camera, None if camera is None else Camera(camera)),
    }
    return Checkup(
        {name: await _examine(probe, device) for name, (probe, device) in probes.items() if device is not None}
    )


check = blocking(check_async)


async def _examine(probe: Callable[[Any, Finding], Awaitable[None]], device: Any) -> Finding:
    finding = Finding()
    try:
        await probe(device, finding)
    except DeviceError as error:
        finding.problem = ". ".join([str(error), *getattr(error, "__notes__", [])])
    finally:
        await device.close()
    return finding


async def _probe_robot(robot: Robot, finding: Finding) -> None:
    await robot.connect(RealClock())
    finding.facts["model"] = robot.driver.name
    check_channels(robot.senses, robot.commands)
    await _probe_senses(robot, robot.body.shown_senses or [channel.name for channel in robot.senses], finding)


async def _probe_body(body: Body, finding: Finding) -> None:
    await body.start(RealClock(), _BODY_PERIOD_S)
    check_channels(body.senses, body.commands)
    await _probe_senses(body, [channel.name for channel in body.senses], finding)


async def _probe_senses(body: Body, shown: Iterable[str], finding: Finding) -> None:
    async def sense() -> Mapping[str, Reading]:
        try:
            readings = await asyncio.wait_for(body.sense(), _SENSE_TIMEOUT_S)
        except TimeoutError:
            raise DeviceError(f"no answer from its senses within {_SENSE_TIMEOUT_S:g} s") from None
        for channel in body.senses:
            if channel.name not in readings:
                raise DeviceError(f"no reading of {channel.name}")
            check_reading(channel.name, readings[channel.name].value, channel.low, channel.high)
        return readings

    readings = await sense()
    finding.facts["senses"] = {name: round(float(readings[name].value), 3) for name in shown}
    # A tick is a read and a drive. A second read stands in for the drive, whose reply is shorter.
    finding.tick_s = 2 * await _time_round_trips(sense, finding)


async def _probe_chip(chip: FptaClient, finding: Finding) -> None:
    await chip.open()
    errors_v = await pass_through_errors_v(chip)
    finding.facts["pass_through_error_v"] = round(max(errors_v), 4)
    if rows := [row for row, error_v in enumerate(errors_v) if error_v > TOLERANCE_V]:
        raise DeviceError(f"rows {rows} did not pass their voltage through to within {TOLERANCE_V:g} V")
    six_inputs = dict.fromkeys(range(6), 1.0)
    finding.tick_s = await _time_round_trips(lambda: chip.exchange(six_inputs, [47, 46]), finding)


async def _probe_camera(camera: Camera, finding: Finding) -> None:
    await camera.start(RealClock(), _WATCH_S)
    assert camera.newest
    frames = [camera.newest]
    try:
        # A server may begin with a frame that it had kept, so the first gap says little.
        while len(frames) < 3 or frames[-1].taken_s - frames[0].taken_s < _WATCH_S:
            frames.append(await asyncio.wait_for(camera.frame_after(frames[-1].number), _FRAME_TIMEOUT_S))
    except TimeoutError:
        raise DeviceError(f"after frame {frames[-1].number}, no other came within {_FRAME_TIMEOUT_S:g} s") from None
    height, width = frames[-1].grey.shape
    frames_per_s = (frames[-1].number - frames[1].number) / (frames[-1].taken_s - frames[1].taken_s)
    finding.facts |= {"width": width, "height": height, "frames_per_s": round(frames_per_s, 1)}
    if camera.damaged:
        raise DeviceError(f"{camera.damaged} of {camera.received} frames were damaged")
    gap_s = max(later.taken_s - earlier.taken_s for earlier, later in pairwise(frames[1:]))
    finding.max_rate_hz = max_rate_hz(gap_s / HEADROOM)
    if finding.max_rate_hz < CAMERA_RATE_HZ:
        raise DeviceError(
            f"frames come up to {gap_s:.2g} s apart, and at {CAMERA_RATE_HZ:g} Hz one that is "
            f"{hold_s(1 / CAMERA_RATE_HZ):g} s old stops the robot; raise the camera's frame rate, "
            f"or run with --rate {finding.max_rate_hz:.2g}"
        )


async def _time_round_trips(call: Callable[[], Awaitable[object]], finding: Finding) -> float:
    """Note the spread of a call's duration, and return the longest."""
    durations, errors, tries = Durations(), list[DeviceError](), 0
    while tries < ROUND_TRIPS and len(errors) < _MAX_FAILURES:
        await asyncio.sleep(_PAUSE_S)
        tries, began_s = tries + 1, time.perf_counter()
        try:
            await call()
        except DeviceError as error:
            errors.append(error)
        else:
            durations.add(time.perf_counter() - began_s)
    if tries > len(errors):
        finding.facts["round_trip_ms"] = durations.to_ms()
    if errors:
        raise DeviceError(f"{len(errors)} of {tries} requests failed; the first: {errors[0]}")
    return durations.max_s

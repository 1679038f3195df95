"""Test devices without moving anything, and work out the rate that their links can hold."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evotick.emulation import AnyFaults, as_faults, emulate
from evotick_drivers.camera.client import Camera
from evotick_drivers.faults import Faults
from evotick_drivers.fpta.client import FptaClient
from evotick_drivers.fpta.passthrough import TOLERANCE_V, pass_through_errors_v
from evotick_drivers.robots.client import Robot
from evotick_runtime.blocking import blocking
from evotick_runtime.clocks import RealClock
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.summary import Durations

ROUND_TRIPS = 40
HEADROOM = 0.8
"""The share of a tick that the devices may take."""
_PAUSE_S = 0.01  # Back to back, round trips read several times faster than they do in a tick.
_MAX_FAILURES = 5
_WATCH_S = 1.0


@dataclass
class Finding:
    """What was learnt of one device."""

    facts: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    tick_s: float = 0.0
    """How much of each tick the device takes, at worst."""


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
        return float(f"{HEADROOM / tick_s:.2g}") if tick_s and self.ok else None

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
    *, robot: str | None = None, chip: str | None = None, camera: str | None = None, faults: AnyFaults = ()
) -> Checkup:
    """Check the devices at these URLs, or with none, the emulators. The chip is left reprogrammed."""
    if robot is None and chip is None and camera is None:
        async with emulate(faults=faults) as emulators:
            return await check_async(robot=emulators.robot, chip=emulators.chip, camera=emulators.camera)
    if as_faults(faults) != Faults():
        raise InputError("faults are injected by emulators; leave out either the faults or the URLs")
    # All the URLs are read before any device is touched.
    probes: dict[str, tuple[Callable[[Any, Finding], Awaitable[None]], Any]] = {
        "robot": (_probe_robot, None if robot is None else Robot(robot)),
        "chip": (_probe_chip, None if chip is None else FptaClient(chip, timeout_s=1.0)),
        "camera": (_probe_camera, None if camera is None else Camera(camera)),
    }
    return Checkup({name: await _examine(probe, device) for name, (probe, device) in probes.items() if device})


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
    finding.facts["model"] = robot.model.name
    readings = await robot.sense()
    finding.facts["senses"] = {name: round(readings[name].value, 3) for name in robot.model.sensors}
    # A tick is a read and a drive. A second read stands in for the drive, whose reply is shorter.
    finding.tick_s = 2 * await _time_round_trips(robot.sense, finding)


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
    first = camera.newest
    await asyncio.sleep(_WATCH_S)
    if camera.newest is first:
        await asyncio.sleep(2 * _WATCH_S)
    last = camera.newest
    if first is None or last is None or last is first:
        raise DeviceError(f"one frame came, and no other within {3 * _WATCH_S:g} s")
    height, width = last.grey.shape
    frames_per_s = (last.number - first.number) / (last.taken_s - first.taken_s)
    finding.facts |= {"width": width, "height": height, "frames_per_s": round(frames_per_s, 1)}
    if camera.damaged:
        raise DeviceError(f"{camera.damaged} of {camera.received} frames were damaged")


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

"""Ticks, devices and waits that the tests of telemetry, recording and the dashboard share."""

import asyncio
import socket
import time
from dataclasses import astuple, replace
from urllib.parse import urlsplit

from evotick_runtime.interfaces import Body, Channel, Controller, Observation, Reading, RunInfo, Tick
from evotick_runtime.recording.writer import Recorder

INFO = RunInfo(
    senses=[Channel("temperature", "°C")],
    commands=[Channel("power", low=0.0, high=1.0)],
    rate_hz=10.0,
    scene={"title": "heater"},
)


def make_tick(index, senses=None, **changes):
    now_s = 50 + index / 10
    senses = {"temperature": 20 + index / 3} if senses is None else senses
    readings = {name: Reading(value, now_s - 0.013) for name, value in senses.items()}
    tick = Tick(index, Observation(readings, now_s, index / 10, 0.1), {"power": 0.25}, 0.001, 0.002)
    return replace(tick, **changes)


def facts(tick):
    """Everything in a tick, in a form that can be compared."""
    return astuple(replace(tick, stale=tuple(tick.stale), command=dict(tick.command), inner=dict(tick.inner)))


def record(path, ticks, info=INFO):
    async def write():
        recorder = Recorder(path)
        await recorder.start(info, lambda: None)
        for tick in ticks:
            recorder.observe(tick)
        await recorder.close("finished")

    asyncio.run(write())
    return path


class Tank(Body):
    """Warms with its power. `frozen` is the range of times in which its thermometer is dead."""

    senses, commands = INFO.senses, INFO.commands

    def __init__(self, frozen_s=(0, 0)):
        self.frozen_s = frozen_s

    async def start(self, clock, period_s):
        self.clock, self.began_s, self.temperature = clock, clock.now_s(), 20.0

    async def sense(self):
        if not self.frozen_s[0] <= self.clock.now_s() - self.began_s < self.frozen_s[1]:
            self.reading = Reading(self.temperature, self.clock.now_s())
        return {"temperature": self.reading}

    async def drive(self, command):
        self.temperature += 0.3 * command["power"] - 0.01 * (self.temperature - 20)


class Thermostat(Controller):
    """Has memory and uses dt, so a missed tick or a wrong interval changes every later command."""

    def __init__(self, gain=0.02):
        self.gain = gain

    async def start(self, clock, period_s):
        self.integral = 0.0

    def act(self, observation):
        error = 26 - observation["temperature"]
        self.integral += error * observation.dt_s
        return {"power": 0.2 * error + self.gain * self.integral}


def stalled_viewer(url):
    """Open a websocket, then never read from it again."""
    parts = urlsplit(url)
    viewer = socket.socket()
    viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    viewer.connect((parts.hostname, parts.port))
    viewer.sendall(
        f"GET {parts.path} HTTP/1.1\r\nHost: {parts.netloc}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    assert viewer.recv(12) == b"HTTP/1.1 101"
    return viewer


def wait_until(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, "the condition never held"
        time.sleep(0.005)

"""Stand-in bodies, chips and servers for the tests of the live side."""

import asyncio
import socket
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from itertools import pairwise

import psutil
from hypothesis import strategies as st

from evotick_drivers.transport.backoff import keep_trying
from evotick_drivers.transport.lines import LineSplitter
from evotick_drivers.transport.serving import serve_tcp
from evotick_runtime.clocks import RealClock
from evotick_runtime.interfaces import Body, Reading
from evotick_runtime.wheeled import IR_CHANNELS, WHEEL_CHANNELS

FORWARD = {"left": 0.5, "right": 0.5}
REST = {"left": 0.0, "right": 0.0}
PATIENCE_S = 20.0
"""Only a failing test waits this long."""


def forward(_observation):
    return FORWARD


def reflex(seen):
    """An avoider that needs no evolving."""
    left, right = (seen[f"ir_front_{side}"] + 0.3 * seen[f"ir_{side}"] for side in ("left", "right"))
    turn = min(max(4 * (right - left) + 8 * seen["ir_front"] * (1 if right > left - 0.25 else -1), -2), 2)
    turn *= abs(turn) > 0.2
    return {"left": 1 - max(turn, 0), "right": 1 + min(turn, 0)}


class Wheels(Body):
    """Senses whatever `levels` holds, and keeps a list of its commands."""

    senses = IR_CHANNELS
    commands = WHEEL_CHANNELS

    def __init__(self):
        self.levels = {channel.name: 0.0 for channel in IR_CHANNELS}
        self.driven = []
        self.closed = False

    async def start(self, clock, period_s):
        self.clock = clock

    async def sense(self):
        return {name: Reading(level, self.clock.now_s()) for name, level in self.levels.items()}

    async def drive(self, command):
        self.driven.append(dict(command))

    async def close(self):
        self.closed = True


class Collector:
    def __init__(self, on_tick=None):
        self.ticks = []
        self.ending = None
        self.on_tick = on_tick

    async def start(self, info, request_stop):
        self.info, self.request_stop = info, request_stop

    def observe(self, tick):
        self.ticks.append(tick)
        if self.on_tick:
            self.on_tick(tick)

    async def close(self, ending):
        self.ending = ending


class WireChip:
    """Each right-hand pin reads what the left-hand pin of its row was set to."""

    def __init__(self):
        self.config = None
        self.volts = {}
        self.calls = []

    def program(self, config):
        self.config, self.volts = config, {}

    def set(self, pins, volts):
        self.calls.append(("set", len(pins)))
        self.volts.update(zip(pins, volts, strict=True))

    def get(self, pins):
        self.calls.append(("get", len(pins)))
        return [self.volts.get(47 - pin, 0.0) for pin in pins]


def line_server(reply_to, port=0):
    """Serve `async reply_to(line) -> bytes`, so that a test can spell out every byte."""

    def new_session():
        splitter = LineSplitter(100_000)

        async def respond(chunk):
            return [await reply_to(line) for line in splitter.feed(chunk)]

        return respond

    return serve_tcp(new_session, port=port)


class Scripted:
    """Answers by first letter with exact bytes, and with the lower-case letter otherwise."""

    def __init__(self, **replies):
        self.replies, self.heard = replies, []

    async def __call__(self, line):
        self.heard.append(line)
        return self.replies.get(line[:1].decode(), line[:1].lower() + b"\r\n")


def port_of(url):
    return int(url.split(":")[2].split("?")[0].split("/")[0])


def with_option(url, option):
    return f"{url}{'&' if '?' in url else '?'}{option}"


@contextmanager
def refusing_port():
    """A port of our own with nothing listening, which no other test can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@asynccontextmanager
async def started(part, period_s=0.1):
    try:
        await part.start(RealClock(), period_s)
        yield part
    finally:
        await part.close()


@asynccontextmanager
async def python_process(*arguments, **options):
    process = await asyncio.create_subprocess_exec(
        sys.executable, *arguments, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE, **options
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def eventually(condition, within_s=PATIENCE_S):
    give_up_s = time.monotonic() + within_s
    while not condition():
        assert time.monotonic() < give_up_s, "the condition never came true"
        await asyncio.sleep(0.005)


def first_success(call):
    return keep_trying(call, PATIENCE_S)


def every_split(data):
    """The data in two pieces at every point, then byte by byte."""
    yield from ([data[:cut], data[cut:]] for cut in range(len(data) + 1))
    yield [data[at : at + 1] for at in range(len(data))]


@st.composite
def chunked(draw, streams):
    data = draw(streams)
    cuts = sorted(draw(st.lists(st.integers(0, len(data)), max_size=8)))
    return [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]


def fed(parser, chunks):
    return [item for chunk in chunks for item in parser.feed(chunk)]

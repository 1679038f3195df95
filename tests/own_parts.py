"""A sensor, a rule, a kind, a search and a driver as a user would write them, from `evotick` alone."""

import struct
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np

import evotick
from evotick_drivers.transport.serving import serve_tcp


class Wobbly(evotick.Sensor):
    """Far outside 0 to 1."""

    size: float = 1.0

    channels = ("east_cm",)

    def read(self, scene):
        return scene["x_cm"] + self.size * scene.random("wobble", normal=True)


class Battery(evotick.Rule):
    """Driving and the horn use it up, and the trial ends when it is empty."""

    variables, commands = ("charge",), ("horn",)

    def start(self, scene, robots):
        scene["charge"][robots] = 1.0

    def step(self, scene):
        scene["charge"] -= 0.1 * np.abs(scene["left_wheel"]) + 0.05 * np.abs(scene["horn"])
        scene.end(scene["charge"] <= 1e-9)


@dataclass(frozen=True)
class Tree:
    """No array: each output is a sum of any number of (input, weight) terms."""

    terms: list[list[tuple[int, float]]]


class Sums(evotick.BatchController):
    def __init__(self, trees):
        self.trees = trees

    def act(self, senses, dt_s, active):
        rows = [[0.5 + sum(w * senses[n, r] for n, w in own) for own in t.terms] for r, t in enumerate(self.trees)]
        return np.ascontiguousarray(np.transpose(rows))


class Trees(evotick.Kind):
    def initial(self, stream):
        return self.mutate(Tree([[] for _ in self.outputs]), stream)

    def mutate(self, genome, stream):
        terms = [list(own) for own in genome.terms]
        terms[stream.integers(len(terms))].append((int(stream.integers(len(self.inputs))), stream.normal()))
        return Tree(terms)

    def build(self, genomes, trials, chip):
        return Sums([genome for genome in genomes for _ in trials])


class Climber(evotick.Search):
    class State(evotick.SearchState):
        visits: np.ndarray | None = None

    def step(self, state, evaluate, stream):
        parent = state.ranked[0] if state.ranked else evaluate.kind.initial(stream)
        genomes = [*(evaluate.kind.mutate(parent, stream) for _ in range(self.population - 1)), parent]
        state = state.replace(visits=np.ones(2) if state.visits is None else state.visits * 2)
        return state.ranked_by(genomes, evaluate(genomes))


_FRAME = struct.Struct("<c6b")


class Frames:
    def __init__(self, _most_bytes):
        self.pending = b""

    def feed(self, chunk):
        self.pending += chunk
        whole = len(self.pending) // _FRAME.size * _FRAME.size
        frames = [self.pending[first : first + _FRAME.size] for first in range(0, whole, _FRAME.size)]
        self.pending = self.pending[whole:]
        return frames


class BuggyBody(evotick.RobotBody):
    senses = tuple(evotick.Channel(name, low=0, high=1) for name in evotick.IR_NAMES)
    commands = tuple(evotick.Channel(name, low=-1, high=1) for name in ("left", "right"))

    def __init__(self, address):
        self.link = evotick.Link("buggy", address, max_frame_bytes=_FRAME.size, timeout_s=1, framer=Frames)

    async def ask(self, letter, *values):
        async with self.link.call():
            self.link.send(_FRAME.pack(letter, *values, *[0] * (6 - len(values))))
            return _FRAME.unpack(await self.link.receive())[1:]

    async def connect(self, clock):
        self.clock = clock
        await self.link.open()

    async def sense(self):
        levels = zip(evotick.IR_NAMES, await self.ask(b"s"), strict=True)
        return {name: evotick.Reading(level / 100, self.clock.now_s()) for name, level in levels}

    async def drive(self, command):
        await self.ask(b"d", round(100 * command["left"]), round(100 * command["right"]))

    async def close(self):
        await self.link.close()


class Buggy(evotick.Driver):
    """A binary protocol with no dead-man timer."""

    name, schemes = "buggy", ("buggy", "tcp")

    def open(self, address, needs):
        return BuggyBody(address)

    @asynccontextmanager
    async def emulate(self, body, emulation):
        def new_responder():
            frames = Frames(0)

            async def answer(letter, left, right, *_):
                if letter == b"d":
                    await body.drive({"left": left / 100, "right": right / 100})
                readings = await body.sense()
                return _FRAME.pack(letter, *(round(100 * readings[name].value) for name in evotick.IR_NAMES))

            async def respond(chunk):
                return [await answer(*_FRAME.unpack(frame)) for frame in frames.feed(chunk)]

            return respond

        await body.start(evotick.VirtualClock(), 0.1)
        async with serve_tcp(new_responder) as url:
            yield url.replace("tcp", "buggy")

"""Serve a wheeled body as a Thymio. Like the real one, it drives on unless a program stops it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager

from evotick_drivers.robots.driver import Emulation
from evotick_drivers.robots.emulated_body import EmulatedBody, sensor_levels
from evotick_drivers.robots.thymio import dead_man, model
from evotick_drivers.robots.thymio.dead_man import TARGETS
from evotick_drivers.robots.thymio.protocol import (
    VERSION,
    Description,
    Kind,
    Message,
    MessageSplitter,
    decoded,
    encoded,
    laid_out,
)
from evotick_drivers.transport.serving import Responder
from evotick_runtime.interfaces import Body
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES

NODE = 1
_BYTECODE_WORDS, _MAX_INSTRUCTIONS, _FLOOR = 1534, 1000, 900
_SIZES = {"_id": 1, "event.source": 1, "event.args": 32, "_fwversion": 2, "_productId": 1, model.PROXIMITY: 7}
_SIZES |= {model.GROUND: 2} | dict.fromkeys((*TARGETS, *model.SPEEDS), 1)
DESCRIPTION = Description(model.NODE_NAME, 620, laid_out(_SIZES.items()), ["prox", "motor"])


class ThymioFirmware:
    """It runs only the instructions that the dead-man program has. Any other ends the event."""

    def __init__(self) -> None:
        self.memory, self._bytecode = [0] * DESCRIPTION.memory_words, [0] * _BYTECODE_WORDS
        self._is_running, self._counts = False, 0

    def speeds_at(self, now_s: float) -> tuple[int, int]:
        while self._counts < int(now_s / dead_man.COUNT_S):
            self._counts += 1
            self._run(dead_man.FIRST_LOCAL_EVENT - DESCRIPTION.events.index("motor"))
        most = model.SCALE.most
        left, right = (min(max(self.memory[DESCRIPTION.variables[name].start], -most), most) for name in TARGETS)
        return left, right

    def sense(self, levels: Mapping[str, float], full_drive: int) -> None:
        proximity = (level * model.PROXIMITY_SCALE for level in sensor_levels(levels, model.SENSOR_ANGLES_DEG))
        self._put(model.PROXIMITY, [*map(round, proximity)])
        self._put(model.GROUND, [_FLOOR, _FLOOR])
        for variable, name in zip(model.SPEEDS, WHEEL_SPEED_NAMES, strict=True):
            self._put(variable, [round(levels.get(name, 0.0) * full_drive)])

    def handle(self, message: Message) -> list[bytes]:
        words = message.words
        if message.kind < Kind.DESCRIPTION:
            self._put("event.args", words)
            self._run(message.kind)
        match message.kind, *words:
            case Kind.LIST_NODES, *_:
                return [encoded(Kind.PRESENT, VERSION, source=NODE)]
            case (Kind.DESCRIBE_ALL, *_) | (Kind.DESCRIBE, 1, *_):
                return [b"".join(DESCRIPTION.messages(NODE, _BYTECODE_WORDS))]
            case Kind.READ, 1, start, count if 0 <= start <= start + count <= len(self.memory):
                return [encoded(Kind.VALUES, start, *self.memory[start : start + count], source=NODE)]
            case Kind.WRITE, 1, start, *values if 0 <= start <= len(self.memory) - len(values):
                self.memory[start : start + len(values)] = values
            case Kind.LOAD, 1, start, *code if 0 <= start <= _BYTECODE_WORDS - len(code):
                self._bytecode[start : start + len(code)] = [word & 0xFFFF for word in code]
                self.memory, self._is_running = [0] * len(self.memory), False
                return [encoded(Kind.STATE, 0, 0, source=NODE)]
            case Kind.RUN, 1:
                self._is_running = True
                return [encoded(Kind.STATE, 0, 0, source=NODE)]
        return []

    def _put(self, name: str, values: Sequence[int]) -> None:
        for address, value in zip(DESCRIPTION.variables[name], values, strict=False):
            self.memory[address] = value

    def _run(self, event: int) -> None:
        code, stack = self._bytecode, list[int]()
        starts = dict(zip(code[1 : code[0] : 2], code[2 : code[0] : 2], strict=False))
        if not self._is_running or (place := starts.get(event)) is None:
            return
        for _ in range(_MAX_INSTRUCTIONS):
            try:
                if not (moved := self._execute(code[place], code[place + 1], stack)):
                    return
            except IndexError:
                return
            place += moved

    def _execute(self, word: int, following: int, stack: list[int]) -> int:
        """Return how far on the next instruction is, or 0 at the end."""
        operation, argument = word & 0xF000, word & 0x0FFF
        if word == dead_man.JUMP_UNLESS_MORE:
            return 2 if stack.pop() < stack.pop() else following
        if word == dead_man.SUBTRACT:
            stack.append(-stack.pop() + stack.pop())
        elif operation == dead_man.STORE:
            self.memory[argument] = stack.pop()
        elif operation in (dead_man.PUSH, dead_man.LOAD):
            stack.append(self.memory[argument] if operation == dead_man.LOAD else argument)
        else:
            return 0
        return 1


class ThymioEmulator:
    def __init__(self, body: Body, emulation: Emulation) -> None:
        self.firmware, self._emulation = ThymioFirmware(), emulation
        full_drive = model.SCALE.for_speed(emulation.top_speed_cm_s)
        self._body = EmulatedBody(body, full_drive, emulation.lockstep_s, lambda now_s: self.firmware.speeds_at(now_s))

    def serve(self) -> AbstractAsyncContextManager[str]:
        options = {"model": model.NAME} | model.SCALE.options(self._body.full_drive)
        return self._body.served(self._new_responder, self._emulation, options)

    def _new_responder(self) -> Responder:
        splitter = MessageSplitter()

        async def respond(chunk: bytes) -> list[bytes]:
            frames = filter(None, splitter.feed(chunk))
            return [reply for frame in frames for reply in await self._handle(decoded(frame))]

        return respond

    async def _handle(self, message: Message) -> list[bytes]:
        self.firmware.speeds_at(self._body.now_s())
        self.firmware.sense(await self._body.levels(), self._body.full_drive)
        replies = self.firmware.handle(message)
        if message.kind == dead_man.DRIVE_EVENT or _sets_the_right_wheel(message):
            await self._body.commanded()
        return replies


def _sets_the_right_wheel(message: Message) -> bool:
    """It is set after the left one, so this ends a command."""
    match message.kind, *message.words:
        case Kind.WRITE, _, start, *values:
            return DESCRIPTION.variables[TARGETS[1]].start in range(start, start + len(values))
    return False

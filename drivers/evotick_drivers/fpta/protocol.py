"""The chip's wire protocol: JSON-RPC 2.0, one message or batch a line. No I/O here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from evotick_runtime.chip import CONFIG_BITS, PIN_COUNT, SUPPLY_V, Chip
from evotick_runtime.errors import InputError

MAX_LINE_BYTES = 65_536
MAX_SET_PINS = 4
MAX_GET_PINS = 6
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS, CHIP_ERROR = (-32700, -32600, -32601, -32602, -32000)

Pin = Annotated[int, Meta(ge=0, lt=PIN_COUNT)]
Volts = Annotated[float, Meta(ge=0.0, le=SUPPLY_V)]
Item = TypeVar("Item")
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Program(Struct, forbid_unknown_fields=True):
    config: str

    def __post_init__(self) -> None:
        if not len(self.config) == 2 * len(bytes.fromhex(self.config)) == CONFIG_BITS // 4:
            raise ValueError(f"config must be {CONFIG_BITS // 4} hex digits, not {len(self.config)}")

    def apply(self, chip: Chip) -> None:
        chip.program(bytes.fromhex(self.config))


class Set(Struct, forbid_unknown_fields=True):
    pins: Annotated[list[Pin], Meta(max_length=MAX_SET_PINS)]
    volts: list[Volts]

    def __post_init__(self) -> None:
        if len(self.pins) != len(self.volts):
            raise ValueError("pins and volts must be the same length")

    def apply(self, chip: Chip) -> None:
        chip.set(self.pins, self.volts)


class Get(Struct, forbid_unknown_fields=True):
    pins: Annotated[list[Pin], Meta(max_length=MAX_GET_PINS)]

    def apply(self, chip: Chip) -> list[float]:
        return [float(volts) for volts in chip.get(self.pins)]


METHODS: Mapping[str, type[Program | Set | Get]] = {"program": Program, "set": Set, "get": Get}


class Call(NamedTuple):
    method: str
    params: Program | Set | Get


class Request(Struct):
    jsonrpc: Literal["2.0"]
    method: str
    params: Any = None
    id: int | float | str | UnsetType | None = UNSET


class Failure(Struct):
    code: int
    message: str


class Reply(Struct):
    jsonrpc: Literal["2.0"]
    id: int | float | str | None
    result: list[float] | UnsetType | None = UNSET
    error: Failure | UnsetType = UNSET


def program_call(config: bytes) -> Call:
    if len(config) != CONFIG_BITS // 8:
        raise InputError(f"a chip configuration is {CONFIG_BITS // 8} bytes, not {len(config)}")
    return Call("program", Program(config.hex()))


def pin_calls(volts_by_pin: Mapping[int, float], read_pins: Sequence[int]) -> list[Call]:
    """Split a transfer into calls that the chip's interface can take."""
    if bad_pins := [pin for pin in (*volts_by_pin, *read_pins) if not 0 <= pin < PIN_COUNT]:
        raise InputError(f"the chip's pins are 0 to {PIN_COUNT - 1}, not {bad_pins}")
    if bad_volts := [volts for volts in volts_by_pin.values() if not 0 <= volts <= SUPPLY_V]:
        raise InputError(f"a pin takes 0 to {SUPPLY_V:g} V, not {bad_volts}")
    sets = [
        Call("set", Set([int(pin) for pin in pins], [float(volts_by_pin[pin]) for pin in pins]))
        for pins in _groups(list(volts_by_pin), MAX_SET_PINS)
    ]
    return sets + [Call("get", Get([int(pin) for pin in pins])) for pins in _groups(read_pins, MAX_GET_PINS)]


def _groups(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def encode_batch(calls: Mapping[int, Call]) -> bytes:
    requests = [Request("2.0", call.method, call.params, number) for number, call in calls.items()]
    return msgspec.json.encode(requests) + b"\n"


def decode_replies(line: bytes) -> list[Reply]:
    """Return the replies on a line, or none if it cannot be read."""
    try:
        replies: Reply | list[Reply] = _REPLIES.decode(line)
    except _UNREADABLE:
        return []
    return replies if isinstance(replies, list) else [replies]


_REPLIES = msgspec.json.Decoder(Reply | list[Reply])


def answer(chip: Chip, line: bytes | None) -> bytes:
    """The server's side: carry out one line, and return the reply line, if it calls for one."""
    replies = _answer_line(chip, line)
    return msgspec.json.encode(replies) + b"\n" if replies else b""


def _answer_line(chip: Chip, line: bytes | None) -> Reply | list[Reply] | None:
    if line is None:
        return _failure(None, INVALID_REQUEST, f"a line may hold at most {MAX_LINE_BYTES} bytes")
    try:
        message = msgspec.json.decode(line)
    except _UNREADABLE as error:
        return _failure(None, PARSE_ERROR, str(error))
    if isinstance(message, list) and message:
        return [reply for item in message if (reply := _answer_message(chip, item))]
    return _answer_message(chip, message)


def _answer_message(chip: Chip, message: object) -> Reply | None:
    try:
        request = msgspec.convert(message, Request)
    except msgspec.ValidationError as error:
        return _failure(None, INVALID_REQUEST, str(error))
    reply = _carry_out(chip, request, None if request.id is UNSET else request.id)
    return None if request.id is UNSET else reply


def _carry_out(chip: Chip, request: Request, number: float | str | None) -> Reply:
    if request.method not in METHODS:
        return _failure(number, UNKNOWN_METHOD, f"the methods are {', '.join(METHODS)}")
    try:
        params = msgspec.convert(request.params, METHODS[request.method])
    except msgspec.ValidationError as error:
        return _failure(number, INVALID_PARAMS, str(error))
    try:
        return Reply("2.0", number, params.apply(chip))
    except Exception as error:
        return _failure(number, CHIP_ERROR, str(error))


def _failure(number: float | str | None, code: int, message: str) -> Reply:
    return Reply("2.0", number, error=Failure(code, message))

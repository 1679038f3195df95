"""How messages lie in the file: a topic for each kind, in JSON with a JSON Schema.

Foxglove's schema parser takes one type for each field and wants the properties of every object listed,
which the schemas that msgspec generates do not give.
"""

import math
from collections.abc import Iterable
from typing import Any

import msgspec

from evotick_runtime.telemetry.schema import Start, TickMessage, to_plain

START, TICK, CAMERA, DROPPED, END = "/start", "/tick", "/camera", "/dropped", "/end"
MAX_RECORD_BYTES = 16 * 2**20

JsonSchema = dict[str, Any]
_NUMBER, _INTEGER, _TEXT = {"type": "number"}, {"type": "integer"}, {"type": "string"}
_GROUPS = ("senses", "ages_s", "commands", "inner")

encode = msgspec.json.Encoder(enc_hook=to_plain).encode


class _Time(msgspec.Struct):
    sec: int
    nsec: int


class Image(msgspec.Struct):
    """Foxglove's `CompressedImage`, which its image panel shows."""

    timestamp: _Time
    data: bytes
    frame_id: str = "camera"
    format: str = "jpeg"

    @classmethod
    def of(cls, jpeg: bytes, time_ns: int) -> "Image":
        return cls(_Time(*divmod(time_ns, 10**9)), jpeg)


def encode_start(start: Start) -> bytes:
    """A schema's field has one type, so a limit that is not set is left out, and is not null."""
    fields = msgspec.to_builtins(start, enc_hook=to_plain)
    for group in ("senses", "commands"):
        fields[group] = [{key: value for key, value in each.items() if value is not None} for each in fields[group]]
    return encode(fields)


def encode_tick(tick: TickMessage) -> bytes:
    """JSON has no NaN or infinity, so those leave their groups, and `non_finite` lists them."""
    data = encode(tick)
    if b"null" not in data:
        return data
    fields, non_finite = msgspec.to_builtins(tick), []
    for group in _GROUPS:
        for place, (name, value) in enumerate(getattr(tick, group).items()):
            if not math.isfinite(value):
                non_finite.append({"group": group, "name": name, "value": str(value), "place": place})
                del fields[group][name]
    return encode(fields | {"non_finite": non_finite})


def decode_tick(data: bytes) -> TickMessage:
    fields = msgspec.json.decode(data, type=dict)
    for entry in fields.get("non_finite", ()):
        group, name, value = fields[entry["group"]], entry["name"], float(entry["value"])
        if name in group:  # Before 0.3, a null kept its place.
            group[name] = value
        else:
            pairs = list(dict(group).items())
            pairs.insert(entry["place"], (name, value))
            fields[entry["group"]] = dict(pairs)
    return msgspec.convert(fields, TickMessage)


def schemas(start: Start, inner_names: Iterable[str]) -> dict[str, tuple[str, JsonSchema]]:
    """Return each topic's schema and that schema's name."""
    channels = _list_of(_object(name=_TEXT, unit=_TEXT, low=_NUMBER, high=_NUMBER, safe=_NUMBER, max_age_s=_NUMBER))
    start_schema = _object(
        version=_INTEGER, mode=_TEXT, rate_hz=_NUMBER, senses=channels, commands=channels, scene=_object()
    )
    image_schema = _object(
        timestamp=_object(sec=_INTEGER, nsec=_INTEGER),
        data=_TEXT | {"contentEncoding": "base64"},
        frame_id=_TEXT,
        format=_TEXT,
    )
    return {
        START: ("evotick.Start", start_schema),
        TICK: ("evotick.Tick", _tick_schema(start, inner_names)),
        CAMERA: ("foxglove.CompressedImage", image_schema),
        DROPPED: ("evotick.Dropped", _object(ticks=_INTEGER)),
        END: ("evotick.End", _object(ending=_TEXT)),
    }


def _tick_schema(start: Start, inner_names: Iterable[str]) -> JsonSchema:
    senses = _numbers(channel.name for channel in start.senses)
    return _object(
        **dict.fromkeys(("index", "skipped"), _INTEGER),
        **dict.fromkeys(("t_s", "dt_s", "now_s", "lateness_s", "latency_s"), _NUMBER),
        senses=senses,
        ages_s=senses,
        commands=_numbers(channel.name for channel in start.commands),
        inner=_numbers(inner_names),
        stale=_list_of(_TEXT),
        diagnosis=_list_of(_TEXT),
        fault=_TEXT,
        acted={"type": "boolean"},
    )


def _object(**properties: JsonSchema) -> JsonSchema:
    return {"type": "object", "properties": properties}


def _numbers(names: Iterable[str]) -> JsonSchema:
    return _object(**dict.fromkeys(names, _NUMBER))


def _list_of(items: JsonSchema) -> JsonSchema:
    return {"type": "array", "items": items}

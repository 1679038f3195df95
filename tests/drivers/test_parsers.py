"""Every parser gets its input split at every point, and garbage."""

import contextlib
import json

import numpy as np
import pytest
import simplejpeg
from hypothesis import given
from hypothesis import strategies as st

from evotick_drivers.camera.splitter import FrameSplitter
from evotick_drivers.fpta.protocol import answer, decode_replies
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.sercom.models import MODELS
from evotick_drivers.robots.sercom.protocol import PendingRequests, parse_levels, tag_of
from evotick_drivers.transport.address import parse_address
from evotick_drivers.transport.faults import Faults, parse_faults
from evotick_drivers.transport.lines import LineSplitter
from evotick_runtime.errors import DeviceError, InputError
from numbered_frames import numbered_frame
from rigs import WireChip, chunked, every_split, fed


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.binary(max_size=3), max_size=30).map(b"".join)


def test_lines_split_anywhere():
    for chunks in every_split(b"d\r\nn,1,2\n" + b"x" * 9 + b"\r12345678\nunfinished"):
        assert fed(LineSplitter(8), chunks) == [b"d", b"", b"n,1,2", None, b"12345678"]


@given(chunked(made_of(b"\r", b"\n", b"n,12")))
def test_lines_do_not_depend_on_chunks(chunks):
    assert fed(LineSplitter(8), chunks) == LineSplitter(8).feed(b"".join(chunks))


def tiny_jpeg(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (16, 16, 1), dtype=np.uint8)
    return simplejpeg.encode_jpeg(pixels, quality=95, colorspace="GRAY")


@pytest.mark.parametrize(
    "header",
    [
        "--ffmpeg\r\nContent-type: image/jpeg\r\nContent-length: {}\r\n\r\n",
        "--boundarydonotcross\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\nX-Timestamp: 1.5\r\n\r\n",
        "--BoundaryString\r\nContent-type: image/jpeg\r\nContent-Length:      {}\r\n\r\n",
        "--no length\n\n",
    ],
)
def test_frames_split_anywhere_and_come_out_with_their_last_byte(header):
    frames = [tiny_jpeg(1), tiny_jpeg(2)]
    stream = b"\r\n".join(header.format(len(frame)).encode() + frame for frame in frames)
    for chunks in every_split(stream):
        assert fed(FrameSplitter(), chunks) == frames


def test_a_thumbnail_does_not_end_its_frame():
    thumbnail, image = tiny_jpeg(1), tiny_jpeg(2)
    frame = image[:2] + b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail + image[2:]
    assert FrameSplitter().feed(frame) == [frame]


def test_the_frames_after_a_cut_off_one_come_through():
    cut_off, whole = tiny_jpeg(1), tiny_jpeg(2)
    for cut in range(len(cut_off) - 2):
        frames = FrameSplitter().feed(cut_off[:cut] + (b"\r\n--part\r\n\r\n" + whole) * 130)
        # A cut within a length field makes CRLF a length, which hides the next 3,338 bytes.
        assert frames[-120:] == [whole] * 120


def test_an_endless_frame_is_dropped_at_the_size_limit():
    splitter, frame = FrameSplitter(max_frame_bytes=10_000), numbered_frame(1)
    assert fed(splitter, [frame[:-2], *[bytes(1000)] * 100]) == []
    assert len(splitter._buffer) <= 10_000
    assert splitter.feed(b"\xff\xd9" + frame) == [frame]


@given(chunked(made_of(b"\xff\xd8\xff", b"\xff\xd9", b"\xff\xda\x00\x02", b"\xe0\x00\x02", b"\xff", b"\x00")))
def test_frames_in_garbage_do_not_depend_on_chunks(chunks):
    assert fed(FrameSplitter(40), chunks) == FrameSplitter(40).feed(b"".join(chunks))


@given(st.sampled_from(list(MODELS.values())), made_of(b",", b"-", b"1023", b",7" * 8, b" "))
def test_a_garbled_robot_reply_is_a_device_error_or_in_range(model, tail):
    with contextlib.suppress(DeviceError):
        levels = parse_levels(model.proximity, b"n" + tail)
        assert len(levels) == len(model.sensors)
        assert all(0 <= level <= 1 for level in levels.values())


@given(st.sampled_from(list(MODELS.values())), made_of(*(bytes([byte]) for byte in b"ADGLNPTXZ,,,-19")))
def test_firmware_survives_garbage(model, line):
    firmware = model.firmware(model)
    reply = firmware.handle(line)
    assert reply == b"" or reply.endswith(b"\r\n")
    assert all(abs(speed) <= model.max_drive for speed in firmware.speeds)


JSON_PIECES = (
    b'{"jsonrpc":"2.0",',
    b'"id":1',
    b'"method":"get"',
    b'"params":{"pins":[1]}',
    b",",
    b"}",
    b"[",
    b"]",
)


@given(made_of(*JSON_PIECES, b"[" * 5000, b"1e999"))
def test_json_rpc_survives_garbage_on_both_sides(line):
    assert isinstance(decode_replies(line), list)
    reply = answer(WireChip(), line)
    assert reply == b"" or (decode_replies(reply) and json.loads(reply))


@given(st.lists(st.sampled_from(["N", "D", "T", "arrives", "arrives", "lost"]), max_size=60))
def test_no_mix_of_late_and_lost_replies_gives_one_to_the_wrong_request(events):
    pending, in_flight, trusted = PendingRequests(), [], {}
    for number, event in enumerate(events):
        if event in "NDT":
            request = pending.marker() if pending.owes(event) else event
            trusted = {} if pending.owes(request) else {tag_of(request): number}
            pending.sent(request)
            in_flight.append((tag_of(request), number))
        elif in_flight:
            tag, answers = in_flight.pop(0)
            if event == "arrives" and pending.received(tag.encode()) in trusted:
                assert trusted.pop(tag) == answers


@pytest.mark.parametrize(
    ("url", "place", "port"),
    [
        ("tcp://robot.local:4000", "robot.local", 4000),
        ("tcp://[::1]:4000?timeout=1", "::1", 4000),
        ("serial:///dev/ttyUSB0?baud=9600", "/dev/ttyUSB0", None),
        ("serial://COM3", "COM3", None),
    ],
)
def test_urls(url, place, port):
    address = parse_address(url)
    assert (address.place, address.port) == (place, port)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("robot:4000", "write it like tcp://"),
        ("tcp://robot", "write it like"),
        ("tcp://robot:99999", "write it like"),
        ("serial://", "write it like"),
        ("tcp://robot:1?modle=koala", "unknown option 'modle'; its options are model"),
        ("tcp://robot:1?model=koala&model=epuck", "repeats the option 'model'"),
        ("tcp://robot:1?model=roomba", "the models are .*khepera, kjunior, koala"),
        ("tcp://robot:1?with=k213", "a kjunior has no 'k213'"),
        ("tcp://robot:1?full_drive=21", "from 1 to 20"),
        ("serial://COM3?baud=fast", "baud in .* must be a positive number"),
    ],
)
def test_a_bad_url_names_the_fix(url, message):
    with pytest.raises(InputError, match=message):
        Robot(url)


def test_faults_adjust_a_preset_in_any_order():
    assert parse_faults(["garble=0.5", "latency_s=2"]) == Faults(garble=0.5, latency_s=2)
    assert parse_faults(["stall=1", "wifi"]) == parse_faults(["wifi", "stall=1"]) != parse_faults(["stall=1"])


@pytest.mark.parametrize("setting", ["lag=1", "garble=2", "garble", "latency_s=-1", "stall=often"])
def test_a_bad_fault_is_refused(setting):
    with pytest.raises(InputError, match="fault"):
        parse_faults([setting])

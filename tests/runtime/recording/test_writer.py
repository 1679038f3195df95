import base64
import errno
import io
import json
import math
import threading
import time

import jsonschema
import numpy as np
import pytest
from mcap.reader import SeekingReader, make_reader
from mcap.records import SummaryOffset
from mcap.stream_reader import StreamReader

from evotick_runtime.errors import InputError
from evotick_runtime.recording import mcap_file, writer
from evotick_runtime.recording.reader import Recording
from evotick_runtime.recording.writer import Recorder
from evotick_runtime.telemetry.schema import MAX_MESSAGE_BYTES
from runtime.telemetry.samples import INFO, facts, make_tick, record, wait_until


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcap"


def test_every_field_comes_back_exactly(path):
    ticks = [
        make_tick(0, inner={"flow": 1 / 3}, jpeg=b"\xff\xd8\x00"),
        make_tick(4, skipped=3, stale=("temperature",), fault="stale ☃ null", acted=False),
        make_tick(5, senses={}),
    ]
    recording = Recording(record(path, ticks))
    assert recording.info == INFO
    assert [facts(tick) for tick in recording] == [facts(tick) for tick in ticks]
    assert (recording.truncated, recording.ending, recording.dropped_ticks) == (False, "finished", 0)


def test_numbers_that_json_lacks_come_back_in_their_order(path):
    senses = {"far": math.inf, "plain": np.float32(0.5), "broken": math.nan, "low": -math.inf}
    (tick,) = Recording(record(path, [make_tick(0, senses)]))
    assert str(dict(tick.observation)) == "{'far': inf, 'plain': 0.5, 'broken': nan, 'low': -inf}"


def test_a_fault_of_any_text_is_recorded(path):
    (tick,) = Recording(record(path, [make_tick(0, fault="file \udcff " + "x" * 10**5)]))
    assert tick.fault == ("file ? " + "x" * 10**5)[:2000]


def assert_described(value, schema):
    """Viewers need one plain type for each field, and every property listed. An empty diagnosis is left out."""
    types = {"object": dict, "array": list, "string": str, "number": float, "integer": int, "boolean": bool}
    assert isinstance(value, types[schema["type"]])
    if schema["type"] == "object":
        listed = {name: inner for name, inner in schema["properties"].items() if name in value or name != "diagnosis"}
        assert set(listed) == set(value) - {"type"}
        for name, inner in listed.items():
            assert_described(value[name], inner)


def test_the_standard_reader_finds_json_that_its_schemas_describe(path):
    record(path, [make_tick(0, inner={"flow": 1.0}), make_tick(3, inner={"flow": 2.0}, jpeg=b"\xff\xd8")])
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().statistics.message_count == 5
        found = list(reader.iter_messages(log_time_order=False))
    assert [channel.topic for _, channel, _ in found] == ["/start", "/tick", "/camera", "/tick", "/end"]
    assert {(schema.encoding, channel.message_encoding) for schema, channel, _ in found} == {("jsonschema", "json")}
    for schema, _, message in found[1:]:
        assert_described(json.loads(message.data), json.loads(schema.data))
    image_schema, _, image = found[2]
    assert image_schema.name == "foxglove.CompressedImage"
    assert base64.b64decode(json.loads(image.data)["data"]) == b"\xff\xd8"
    assert image.log_time - found[1][2].log_time == 300_000_000


def test_a_finished_file_is_indexed_and_compressed_and_fits_its_schemas(path):
    record(path, [make_tick(index, {"temperature": index or math.nan}) for index in range(8000)])
    with path.open("rb") as file:
        reader = SeekingReader(file, validate_crcs=True)
        chunks, found = reader.get_summary().chunk_indexes, list(reader.iter_messages())
        file.seek(0)
        groups = [each for each in StreamReader(file).records if isinstance(each, SummaryOffset)]
    assert len(found) == 8002
    assert len(chunks) > 1
    assert {chunk.compression for chunk in chunks} == {"zstd"}
    assert path.stat().st_size < sum(len(message.data) for *_, message in found) / 5
    assert min(group.group_length for group in groups) > 0
    for schema, _, message in (*found[:3], found[-1]):
        jsonschema.validate(json.loads(message.data), json.loads(schema.data))
    assert list(path.parent.iterdir()) == [path]


def test_a_recording_that_cannot_be_indexed_is_kept_whole(path, monkeypatch, caplog):
    def refuse(*_paths):
        raise PermissionError(errno.EACCES, "The file is open in another program")

    monkeypatch.setattr(type(path), "replace", refuse)
    recording = Recording(record(path, [make_tick(0)]))
    assert (len(list(recording)), recording.truncated) == (1, False)
    assert "has no index" in caplog.text


def test_a_jump_of_the_wall_clock_does_not_reach_the_file(path, monkeypatch):
    def ticks():
        yield make_tick(0)
        monkeypatch.setattr(time, "time_ns", lambda: 5)
        yield make_tick(1)

    with record(path, ticks()).open("rb") as file:
        first, second = (message.log_time for *_, message in make_reader(file).iter_messages(["/tick"]))
    assert second - first == 100_000_000


async def test_an_existing_file_is_left_alone(path):
    path.write_text("precious")
    recorder = Recorder(path)
    with pytest.raises(InputError, match="never overwritten"):
        await recorder.start(INFO, lambda: None)
    await recorder.close("error")
    assert path.read_text() == "precious"


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="cannot create"):
        record(tmp_path / "missing" / "run.mcap", [])


def test_a_run_that_never_ticked_leaves_no_file(path):
    assert not record(path, []).exists()


def test_a_frame_over_the_limit_is_reported_and_its_tick_kept(path, caplog):
    record(
        path,
        [make_tick(0, jpeg=bytes(MAX_MESSAGE_BYTES + 1)), make_tick(1, jpeg=bytes(MAX_MESSAGE_BYTES))],
    )
    assert [len(tick.jpeg or b"") for tick in Recording(path)] == [0, MAX_MESSAGE_BYTES]
    assert "frames=1" in caplog.text


async def test_a_stalled_disk_blocks_no_tick_and_what_overflows_is_counted(path, monkeypatch, caplog):
    disk_is_back = threading.Event()

    class StalledFile(io.BufferedWriter):
        def flush(self):
            assert disk_is_back.wait(60)
            super().flush()

    monkeypatch.setattr(mcap_file, "create_journal", lambda path: StalledFile(io.FileIO(path, "x")))
    monkeypatch.setattr(writer, "MAX_BACKLOG_BYTES", 20_000)
    recorder = Recorder(path)
    await recorder.start(INFO, lambda: None)
    for index in range(1000):
        recorder.observe(make_tick(index))
    disk_is_back.set()
    wait_until(lambda: recorder.backlog_bytes == 0)
    recorder.observe(make_tick(1000))
    await recorder.close("finished")

    recording = Recording(path)
    *before, after = (tick.index for tick in recording)
    assert (before, after) == (list(range(len(before))), 1000)
    assert 40 < len(before) < 80  # About 330 bytes each.
    assert recording.dropped_ticks == 1000 - len(before)
    assert f"ticks={recording.dropped_ticks}" in caplog.text
